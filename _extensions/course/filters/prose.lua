-- The notebook's prose, in the Markdown that Jupyter shows, with a mark where each code cell belongs.
local MARKDOWN = "commonmark+pipe_tables+strikeout+tex_math_dollars"
local QUOTED = { objectives = "By the end you can", question = "Question", instructor = "For the instructor" }
local FOLDED = { hint = "Hint", answer = "Solution" }

local function mark(what) return pandoc.RawBlock("html", "<!--course " .. what .. "-->") end

local function caption(element)
  local words = pandoc.utils.blocks_to_inlines(element.caption.long)
  return pandoc.Blocks(#words > 0 and { pandoc.Para(pandoc.Emph(words)) } or {})
end

-- The cell brings its own outputs; only their captions are prose.
local function cell(div)
  if not div.classes:includes("notebook-cell") then return nil end
  local blocks = pandoc.Blocks({ mark("cell " .. div.attributes.number) })
  local function keep(element) blocks:extend(caption(element)) end
  div:walk({ Figure = keep })
  div:walk({ DefinitionList = function(notes) blocks:insert(notes) end })
  return blocks
end

-- A fold cannot run on from one of the notebook's cells to the next.
local function holds_a_cell(div)
  local found = false
  div:walk({ RawBlock = function(raw) found = found or raw.text:match("^<!%-%-course cell") end })
  return found
end

local function block(div, words)
  for _, class in ipairs(div.classes) do
    if FOLDED[class] and not holds_a_cell(div) then
      local opening = pandoc.RawBlock("html", "<details><summary>" .. words[FOLDED[class]] .. "</summary>")
      return pandoc.Blocks({ opening }) .. div.content .. pandoc.Blocks({ pandoc.RawBlock("html", "</details>") })
    elseif QUOTED[class] then
      return pandoc.BlockQuote(pandoc.Blocks({ pandoc.Para(pandoc.Strong(words[QUOTED[class]])) }) .. div.content)
    elseif class == "takeaway" or class == "callout" then
      return pandoc.BlockQuote(div.content)
    elseif class == "callout-title-container" then
      return pandoc.Para(pandoc.Strong(pandoc.utils.blocks_to_inlines(div.content)))
    end
  end
  return pandoc.Blocks(div.content:map(function(child) return child.t == "Plain" and pandoc.Para(child.content) or child end))
end

local function folding_only(raw)
  return not (raw.text:match("^</?details") or raw.text:match("^</?summary") or raw.text:match("^<!%-%-course")) and {} or nil
end

-- Jupyter would put numbers in place of letters, and the narration may speak of (b).
local function lettered(list)
  local first = ({ LowerAlpha = 96, UpperAlpha = 64 })[list.style]
  if not first then return nil end
  for index, item in ipairs(list.content) do
    if item[1] and (item[1].t == "Plain" or item[1].t == "Para") then
      item[1].content:insert(1, pandoc.Str("(" .. utf8.char(first + list.start + index - 1) .. ")\u{a0}"))
    end
  end
  return pandoc.BulletList(list.content)
end

-- Pandoc would spoil it in a table that it writes as HTML, and a bar would end a cell of any other.
local function as_typed(formula)
  local tex = formula.text:gsub("\\|", "\\Vert "):gsub("|", "\\vert "):gsub("%s+", " ")
  return pandoc.RawInline("html", "$" .. tex:match("^ ?(.-) ?$") .. "$")
end

-- Pandoc leaves an ampersand bare, even where Jupyter would take it for the start of an entity.
local function literal(word)
  local before, rest = word.text:match("^(.-)&(#?%w+;.*)$")
  if not before then return nil end
  return pandoc.Inlines({ pandoc.Str(before), pandoc.RawInline("html", "&amp;") }) .. (literal(pandoc.Str(rest)) or pandoc.Inlines({ pandoc.Str(rest) }))
end

local function plain(words)
  return {
    Str = literal,
    Div = function(div) return block(div, words) end,
    Span = function(span) return span.attributes.style and pandoc.Span(span.content, { style = span.attributes.style }) or span.content end,
    Figure = function(figure) return block(pandoc.Div(figure.content), words) .. caption(figure) end,
    Header = function(heading)
      local plain_heading = pandoc.Header(heading.level, heading.content)
      return heading.level == 2 and { mark("break"), plain_heading } or plain_heading
    end,
    CodeBlock = function(code)
      local language = code.classes:find_if(function(class) return class ~= "sourceCode" and not class:find("-") end)
      return pandoc.CodeBlock(code.text, { class = language or "text" })
    end,
    Image = function(image)
      local alt = image.attributes["fig-alt"] or image.attributes.alt
      local width = image.attributes.width
      return pandoc.Image(alt or image.caption, image.src, "", width and { width = width } or {})
    end,
    RawBlock = folding_only,
    RawInline = folding_only,
    HorizontalRule = function() return pandoc.RawBlock("html", "<hr>") end, -- Pandoc's is as wide as a line may be
    OrderedList = lettered,
    Table = function(grid)
      grid.attr = pandoc.Attr() -- or it would be printed after the caption
      return grid:walk({ Math = as_typed })
    end,
    Math = function(formula)
      formula.text = formula.text:match("^%s*(.-)%s*$")
      return formula
    end,
  }
end

-- Jupyter has no footnotes: each is numbered, and follows its paragraph.
local function with_notes_in_place(blocks)
  local placed, count = pandoc.Blocks({}), 0
  for _, each in ipairs(blocks) do
    local notes = pandoc.Blocks({})
    placed:insert(each:walk({
      Note = function(note)
        count = count + 1
        local number = pandoc.RawInline("html", "<sup>" .. count .. "</sup>")
        local first = note.content[1] and note.content[1].t == "Para" and note.content:remove(1).content or pandoc.Inlines({})
        notes:extend(pandoc.Blocks({ pandoc.Para(pandoc.Inlines({ number, pandoc.Space() }) .. first) }) .. note.content)
        return number
      end,
    }))
    placed:extend(notes)
  end
  return placed
end

return function(document, portable, words)
  local opening = pandoc.Blocks({ pandoc.Header(1, document.meta.title) })
  if #document.meta.subtitle > 0 then opening:insert(pandoc.Para(pandoc.Emph(document.meta.subtitle))) end
  local blocks = portable(pandoc.Blocks(opening .. document.blocks):walk({ Div = cell })):walk(plain(words))
  local _, text = pandoc.log.silence(pandoc.write, pandoc.Pandoc(with_notes_in_place(blocks)), MARKDOWN, { wrap_text = "preserve", columns = 10000 })
  return (text:gsub("<summary>\n\n([^\n%p]+)\n\n</summary>", "<summary>%1</summary>")) -- beside its triangle
end
