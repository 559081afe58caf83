-- A formula in Typst. Pandoc converts it, once the commands that it does not know have been put another way.
local FONTS = { rm = "mathrm", bf = "mathbf", it = "mathit", sf = "mathsf", tt = "mathtt", cal = "mathcal" }
local SYNONYMS = {
  hbox = "\\text", textnormal = "\\text", emph = "\\textit", bold = "\\mathbf", Bbb = "\\mathbb", newline = "\\\\",
  R = "\\mathbb{R}", N = "\\mathbb{N}", Z = "\\mathbb{Z}", argmin = "\\operatorname*{arg\\,min}",
  argmax = "\\operatorname*{arg\\,max}", cr = "\\\\",
  phantom = "\\textcolor{none}", hphantom = "\\textcolor{none}", vphantom = "\\textcolor{none}", -- Pandoc's own is broken
}
for name in ([[nonumber notag tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge
  mathclap mathllap mathrlap smash]]):gmatch("%a+") do
  SYNONYMS[name] = " "
end

-- Where the group, cell or row that holds position `from` ends.
local function scope_end(tex, from)
  local depth, at = 0, from
  while at <= #tex do
    local token = tex:match("^\\%a+", at) or tex:match("^\\?.", at)
    if token == "{" or token == "\\begin" or token == "\\left" then
      depth = depth + 1
    elseif token == "}" or token == "\\end" or token == "\\right" then
      depth = depth - 1
    end
    if depth < 0 or depth == 0 and (token == "&" or token == "\\\\") then break end
    at = at + #token
  end
  return at
end

-- Turns each declaration, which holds to the end of its scope, into a command with an argument.
local function as_commands(tex, pattern, command)
  local from, to, argument = tex:find(pattern)
  if not from then return tex end
  local last = scope_end(tex, to + 1)
  local replaced = command .. (argument or "") .. "{" .. tex:sub(to + 1, last - 1) .. "}"
  return as_commands(tex:sub(1, from - 1) .. replaced .. tex:sub(last), pattern, command)
end

local function convertible(tex, colours)
  tex = tex:gsub("\\(%a+)", SYNONYMS):gsub("\\vspace%*?%b{}", "")
  tex = tex:gsub("\\tag%*%s*(%b{})", "\\qquad\\text%1"):gsub("\\tag%s*(%b{})", function(tag)
    return "\\qquad\\text{(" .. tag:sub(2, -2) .. ")}"
  end)
  tex = tex:gsub("\\text{( ?%a+ ?)}", function(word) -- Typst would pad a word, as SE off its bracket
    return "{" .. word:gsub("%a+", "\\mathrm{%0}"):gsub(" ", "\\ ") .. "}"
  end)
  tex = tex:gsub("\\operatorname({%a+}%s*[(%[])", "\\mathrm%1")
  tex = ("{" .. tex .. "}"):gsub("{([^{}]*)\\over%f[%A]([^{}]*)}", "{\\frac{%1}{%2}}"):sub(2, -2)
  for declaration, command in pairs(FONTS) do
    tex = as_commands(tex, "\\" .. declaration .. "%f[%A]", "\\" .. command)
  end
  tex = as_commands(tex, "\\color%s*(%b{})", "\\textcolor"):gsub("\\colorbox%s*%b{}%s*(%b{})", "\\boxed{\\text%1}")
  local found
  repeat -- Pandoc drops colour, so each coloured part is bracketed by words that it will pass on
    tex, found = tex:gsub("\\textcolor%s*(%b{})%s*(%b{})", function(colour, part)
      colours:insert(colour:sub(2, -2))
      return "{\\text{tint" .. #colours .. "}" .. part .. "\\text{tinted}}"
    end)
  until found == 0
  return tex:find("\\\\") and not tex:find("\\begin") and "\\begin{gathered}" .. tex .. "\\end{gathered}" or tex
end

-- Nil if it cannot be converted.
return function(formula)
  local colours = pandoc.List()
  local alone = pandoc.Pandoc({ pandoc.Plain({ pandoc.Math(formula.mathtype, convertible(formula.text, colours)) }) })
  local _, typst = pandoc.log.silence(pandoc.write, alone, "typst", { wrap_text = "none" })
  if typst:sub(1, 1) ~= "$" then return nil end
  if not formula.text:find("parallel") then -- a norm's bars are no relation
    typst = typst:gsub("parallel", 'class("normal", bar.v.double)')
  end
  return (typst
    :gsub("%s+$", "")
    :gsub("#h%(%-1em%)", "#h(-0.167em)") -- Pandoc rounds \! and \; down to whole ems
    :gsub("#h%(0em%)", "thick")
    :gsub("%[%$ (.-) %$%]", "[$%1$]") -- a boxed part is no display of its own
    :gsub('upright%("tint(%d+)"%)', function(number) return "#course-tint(" .. pandoc.json.encode(colours[tonumber(number)]) .. ", $" end)
    :gsub('%s*upright%("tinted"%)', "$) ") -- or a semicolon would end the call, and not a matrix's row
    :gsub(", %$%s+", ", $"))
end
