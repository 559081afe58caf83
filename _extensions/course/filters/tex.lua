-- Brings the TeX that Quarto's usual MathJax accepts to what KaTeX and Typst accept too.
local DEFINITIONS = pandoc.List({
  "\\DeclareMathOperator%*?%s*%b{}%s*%b{}", "\\g?def%s*\\%a+[#%d%s]*%b{}", "\\let%s*\\%a+%s*=?%s*\\%a+",
})
for _, options in ipairs({ "%b[]%s*%b[]%s*", "%b[]%s*", "" }) do
  for _, name in ipairs({ "%b{}", "\\%a+" }) do
    DEFINITIONS:insert("\\[%l]+command%*?%s*" .. name .. "%s*" .. options .. "%b{}")
  end
end
-- MathJax numbers none of these, where KaTeX would number them afresh in each form.
local DISPLAYS = {
  align = "align*", flalign = "align*", alignat = "alignat*", equation = "equation*", displaymath = "equation*",
  gather = "gather*", multline = "gather*", eqnarray = "array",
}
local macros, colours = pandoc.List(), {}

local function hex(model, values)
  if model == "HTML" then return "#" .. values end
  return "#" .. values:gsub("[%s,]*([%d.]+)%s*", function(value)
    return string.format("%02x", math.floor(value * (model == "rgb" and 255 or 1) + 0.5))
  end)
end

local function without_definitions(tex)
  for _, pattern in ipairs(DEFINITIONS) do
    tex = tex:gsub(pattern, function(definition)
      macros:insert(definition)
      return ""
    end)
  end
  return (tex:gsub("\\require%s*%b{}", ""):gsub("\\definecolor(%b{}){(%a+)}{(.-)}", function(name, model, values)
    colours[name] = "{" .. hex(model, values) .. "}"
    return ""
  end))
end

local function environment(raw)
  local name = raw.format:match("tex$") and raw.text:match("^%s*\\begin{(%a+)%*?}")
  if DISPLAYS[name] or name and (name:match("matrix$") or name == "aligned" or name == "cases" or name == "array") then
    return pandoc.Math("DisplayMath", raw.text)
  end
end

local function expanded(tex)
  if #macros == 0 or not tex:find("\\") then return tex end
  local source = table.concat(macros, "\n") .. "\n\n$$" .. tex .. "$$"
  pandoc.log.silence(function()
    pandoc.read(source, "markdown"):walk({ Math = function(formula) tex = formula.text end })
  end)
  return tex
end

-- MathJax allows a bare # or _ among words, and KaTeX does not. Both take an escaped one between them.
local function as_words(command, words)
  if command:find("color") or command:find("style") or words:find("[${]", 2) or words:find("\\%(") then return nil end
  local parted = words:gsub("(\\?)([#_&%%])", function(escape, sign)
    return escape == "" and "}\\" .. sign .. command .. "{"
  end)
  return parted ~= words and "{" .. (command .. parted):gsub(command .. "{}", "") .. "}" or nil
end

local function portable(formula)
  formula.text = expanded(formula.text)
    :gsub("\\(%a+){(%a+)%*?}", function(edge, name)
      if DISPLAYS[name] and (edge == "begin" or edge == "end") then
        return "\\" .. edge .. "{" .. DISPLAYS[name] .. "}" .. (edge .. name == "begineqnarray" and "{rcl}" or "")
      end
    end)
    :gsub("color%[([rR]%a+)%]{(.-)}", function(model, values) return "color{" .. hex(model, values) .. "}" end)
    :gsub("color(%b{})", function(name) return colours[name] and "color" .. colours[name] end)
    :gsub("\\bbox%s*%b[]", "\\boxed")
    :gsub("\\class%s*%b{}", "")
    :gsub("\\label%s*%b{}", "")
    :gsub("\\mbox%f[%A]", "\\text")
    :gsub("(\\text%a*%s*)(%b{})", as_words)
  return formula
end

return {
  {
    RawBlock = function(raw)
      if raw.format:match("tex$") then without_definitions(raw.text) end
      return environment(raw) and pandoc.Para(environment(raw))
    end,
    RawInline = environment,
  },
  {
    Math = function(formula)
      formula.text = without_definitions(formula.text)
      return formula.text:find("%S") and formula or {}
    end,
  },
  { Math = portable },
}
