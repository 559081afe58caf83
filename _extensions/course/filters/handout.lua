-- The handout, in Typst. The course's blocks and colours go to the functions of the same name in handout.typ.
local typst_maths = require("typst_maths")

local BOXES = pandoc.List({
  "question", "takeaway", "objectives", "exercise", "self-check", "hint", "answer", "instructor", "side", "subhead",
  "forms", "cell-output-stdout", "cell-output-stderr", "sheet", "pair", "half", "annotated", "callout", "callout-header",
  "csl-entry",
})
local LAYOUT = { ["quarto-layout-row"] = "pair", ["quarto-layout-cell"] = "half", ["quarto-layout-cell-subref"] = "half" }
local ROLES = pandoc.List({ "data", "fit", "residual", "smooth", "muted", "accent" })
local LETTER, PADDING, LINE = 0.56, 1.4, 44 -- in ems: a digit, the space about a cell, the page's width

local quoted = pandoc.json.encode

local function wrapped(content, raw, opening)
  table.insert(content, 1, raw("typst", opening .. "["))
  table.insert(content, raw("typst", "];"))
  return content
end

local function among(classes, known)
  return classes:find_if(function(class) return known:includes(class) end)
end

local function colour_of(element)
  return among(element.classes, ROLES) or (";" .. (element.attributes.style or "")):match(";%s*color:%s*([#%w]+)")
end

local function block(div)
  local box = among(div.classes, BOXES) or LAYOUT[div.classes[1]]
  if box then return wrapped(div.content, pandoc.RawBlock, "#course-" .. box) end
  if (div.attributes.style or ""):find("page%-break%-after") then return pandoc.RawBlock("typst", "#colbreak()") end
  return div.content
end

local function words(span)
  local colour = colour_of(span)
  if span.classes:includes("passage") and #span.content > 0 then -- traces an error of Typst's to its slide
    span.content:insert(pandoc.RawInline("typst", "/*passage " .. span.identifier .. "*/"))
  end
  return colour and wrapped(span.content, pandoc.RawInline, "#course-tint(" .. quoted(colour) .. ")") or span.content
end

-- Each column's longest word and longest cell, in ems, and whether words stand below its head.
local function widths(grid)
  local least, most, wordy, rows = {}, {}, {}, grid.head.rows .. grid.foot.rows
  for _, body in ipairs(grid.bodies) do rows = rows .. body.head .. body.body end
  for column = 1, #grid.colspecs do least[column], most[column] = PADDING, PADDING end
  for number, row in ipairs(rows) do
    local column = #grid.colspecs -- from the right, since it is an index on the left that spans rows
    for index = #row.cells, 1, -1 do
      local cell = row.cells[index]
      local text = pandoc.utils.stringify(cell.contents:walk({
        Math = function(formula) return pandoc.Str((formula.text:gsub("\\%a+", "x"):gsub("[{}^_%s]", ""))) end,
      }))
      if cell.col_span == 1 and column > 0 then
        wordy[column] = wordy[column] or number > math.max(1, #grid.head.rows) and text:find("%a%a") and text ~= "NaN"
        most[column] = math.max(most[column], utf8.len(text) * LETTER + PADDING)
        for word in text:gmatch("[^ ]+") do least[column] = math.max(least[column], utf8.len(word) * LETTER + PADDING) end
      end
      column = column - cell.col_span
    end
  end
  return least, most, wordy
end

-- No column is narrower than its longest word; where they cannot all be so wide, the type shrinks.
local function fitted(grid)
  local least, most, wordy = widths(grid)
  local needed, wanted = 0, 0
  for column in ipairs(least) do needed, wanted = needed + least[column], wanted + most[column] end
  local room = math.max(LINE, needed)
  local share = wanted > needed and (room - needed) / (wanted - needed) or 0
  for column, spec in ipairs(grid.colspecs) do
    if spec[1] == "AlignDefault" then spec[1] = wordy[column] and "AlignLeft" or "AlignRight" end
    spec[2] = wanted > LINE * 1.2 and (least[column] + share * (most[column] - least[column])) / room or nil
  end
  grid.identifier = ""
  return wrapped({ grid }, pandoc.RawBlock, string.format("#course-table(%.1fem)", needed))
end

local function picture(image)
  local is_plot = image.attributes.source:match("_files/figure%-html/.*%.svg$") ~= nil
  local size = { "plot: " .. tostring(is_plot) }
  for _, side in ipairs({ "width", "height" }) do
    local number, unit = (image.attributes[side] or ""):match("^(%d+%.?%d*)(.*)$")
    local scale = ({ [""] = 0.5, px = 0.5, ["in"] = 72, cm = 28.35, em = 10.5 })[unit] -- a slide is some 1000 px wide
    if scale then size[#size + 1] = string.format("%s: %.1fpt", side, number * scale) end
    if unit == "%" and side == "width" then size[#size + 1] = "width: " .. number .. "%" end
  end
  local alt = image.attributes["fig-alt"] or image.attributes.alt or pandoc.utils.stringify(image.caption)
  return pandoc.RawInline("typst", string.format("#course-picture(%s, %s, %s);", quoted(image.src), quoted(alt), table.concat(size, ", ")))
end

local function listing(code)
  local language = code.classes:find_if(function(class) return class ~= "sourceCode" and not class:find("-") end)
  local text = code.text:gsub("\27%[[%d;]*m", ""):gsub("[%z\1-\8\11-\31]", "")
  return pandoc.RawBlock("typst", string.format("#raw(%s, block: true, lang: %s)", quoted(text), language and quoted(language) or "none"))
end

local function diagram(code)
  if code.classes:includes("mermaid") then
    return pandoc.Para(pandoc.Image({}, "data:text/vnd.mermaid;base64," .. quarto.base64.encode(code.text)))
  end
end

local function alone_in(paragraph)
  local only = #paragraph.content == 1 and paragraph.content[1]
  if only and only.t == "Image" then return wrapped({ paragraph }, pandoc.RawBlock, "#align(center)") end
  if only and only.t == "Span" and only.classes:includes("passage") then return pandoc.Div(paragraph, { class = "subhead" }) end
end

-- Typst would number on from the one to the other.
local function lists_parted(blocks)
  for index = #blocks, 2, -1 do
    if blocks[index].t == "OrderedList" and blocks[index - 1].t == "OrderedList" then
      blocks:insert(index, pandoc.RawBlock("typst", "#v(0pt)"))
    end
  end
  return blocks
end

-- A section's tagline is no more fit than its heading to end a page.
local function taglines_kept(blocks)
  for index = 2, #blocks do
    local line = blocks[index - 1].t == "Header" and blocks[index].t == "Para" and blocks[index].content
    if line and #line == 1 and line[1].t == "Emph" then
      blocks[index] = pandoc.Plain(wrapped(line, pandoc.RawInline, "#block(sticky: true)"))
    end
  end
  return blocks
end

return function(document, portable, _, unset)
  local function formula(maths)
    local typst = typst_maths(maths)
    if typst then return pandoc.RawInline("typst", typst) end
    unset:insert(maths.text)
    return pandoc.Code(maths.text)
  end
  local function written(blocks)
    blocks = portable(blocks:walk({ CodeBlock = diagram })):walk({ Table = fitted, Para = alone_in, Plain = alone_in }):walk({
      Div = block,
      Span = words,
      Math = formula,
      Image = picture,
      CodeBlock = listing,
      Cite = function(cite) return cite.content end,
      Figure = function(figure) return pandoc.Figure(figure.content, figure.caption) end,
      Header = function(heading) return pandoc.Header(math.max(1, heading.level - 1), heading.content) end,
      HorizontalRule = function() return pandoc.RawBlock("typst", "#line(length: 100%, stroke: 0.5pt + palette.grid)") end,
    }):walk({ Blocks = lists_parted }):walk({ Blocks = taglines_kept })
    return pandoc.write(pandoc.Pandoc(blocks), "typst", { wrap_text = "none" })
  end

  local heading = pandoc.List()
  for _, name in ipairs({ "title", "subtitle", "eyebrow" }) do
    local given = document.meta[name]
    if #given > 0 then
      heading:insert(name .. ": [" .. written(pandoc.Blocks({ pandoc.Plain(given) })):gsub("%s+$", "") .. "]")
    end
  end
  return "#show: chapter.with(" .. table.concat(heading, ", ") .. ")\n\n" .. written(document.blocks)
end
