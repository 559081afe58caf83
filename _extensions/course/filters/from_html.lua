-- Has Pandoc read a page's raw HTML, which its other writers would drop.
local LITERAL = pandoc.List({ "pre", "code", "kbd", "samp", "tt" }) -- Pandoc would take a stand-in in these for code
local INTERACTIVE = "This part is interactive: see the reading page."
local UNSEEN = pandoc.List({ "hidden", "visually-hidden", "screen-reader-only", "callout-icon-container" })

local function is_html(element)
  return (element.t == "RawBlock" or element.t == "RawInline") and element.format:match("^html")
end

local function picture(kind, source)
  return '<img src="data:' .. kind .. ";base64," .. quarto.base64.encode(source) .. '">'
end

-- What only a browser can show becomes a picture or a link.
local function still(html, wanted)
  local function link(target, words) return '<a href="' .. target .. '">' .. words .. "</a> " end
  local elsewhere = link(wanted.page, wanted.words[INTERACTIVE])
  local scripts
  html, scripts = html:gsub("<script.-</script>", ""):gsub("<style.-</style>", ""), html:find("<script")
  html = html
    :gsub("<!%-%-.-%-%->", "")
    :gsub('<pre class="mermaid[^>]*>(.-)</pre>', '<pre class="mermaid"><code>%1</code></pre>')
    :gsub("<svg.*</svg>", function(svg)
      return picture("image/svg+xml", svg:find("xmlns=") and svg or svg:gsub("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1))
    end)
  for _, tag in ipairs({ "iframe", "video", "audio", "object" }) do
    html = html:gsub("<" .. tag .. "[%s>].-</" .. tag .. ">", function(element)
      local target = not element:find("srcdoc=") and element:match("%ssrc=[\"']([^\"']+)")
      return target and not target:match("^data:") and link(target, target) or elsewhere
    end)
  end
  local draws = scripts and html:find("<div") and not html:gsub("%b<>", ""):find("%S") and not html:find("<img")
  return draws and html .. elsewhere or html
end

-- Quarto writes some tags that make blocks in the middle of a paragraph.
local function parted(paragraph)
  local blocks, is_parted = pandoc.Blocks({ pandoc.Plain({}) }), false
  for _, inline in ipairs(paragraph.content) do
    if is_html(inline) and inline.text:match("^%s*</?fig%a+") then
      blocks:extend({ pandoc.RawBlock("html", inline.text), pandoc.Plain({}) })
      is_parted = true
    else
      blocks[#blocks].content:insert(inline)
    end
  end
  return is_parted and blocks:filter(function(block) return block.t ~= "Plain" or #block.content > 0 end) or nil
end

local function is_a_title(before, after)
  return before and after and is_html(after) and before.text:match("^<h%d")
end

-- A tag may open in one piece and close in a later one, so the list is read whole, with stand-ins for the rest.
local function read(elements, tag, wanted)
  if not elements:find_if(is_html) then return nil end
  local html, kept = pandoc.List(), pandoc.List()
  for index, element in ipairs(elements) do
    if is_html(element) then
      html:insert(LITERAL:includes(element.text:match("^</?(%a+)[^>]*>$")) and "" or element.text)
    elseif index > 1 and not is_html(elements[index - 1]) then
      kept[#kept]:insert(element)
    elseif element.t == "Plain" and is_a_title(elements[index - 1], elements[index + 1]) then
      kept:insert(element.content)
      html:insert(string.format('<span data-kept="%d">.</span>', #kept))
    else
      kept:insert(pandoc.List({ element }))
      html:insert(string.format('<%s data-kept="%d">.</%s>', tag, #kept, tag))
    end
  end
  local restored = 0
  local function restore(stand_in)
    local original = kept[tonumber(stand_in.attributes.kept)]
    restored = restored + (original and 1 or 0)
    return original
  end
  local source = still(table.concat(html), wanted)
  local _, document = pandoc.log.silence(pandoc.read, source, "html+raw_html+tex_math_single_backslash")
  local blocks = document.blocks:walk({ Span = restore, Div = restore })
  return restored == #kept and blocks or nil -- better the words without their tags than the tags without their words
end

local function unless_unseen(element)
  local is_styled_away = element.attributes.hidden or (element.attributes.style or ""):match("display%s*:%s*none")
  return (is_styled_away or element.classes:find_if(function(class) return UNSEEN:includes(class) end)) and {} or nil
end

return function(document, wanted)
  local function observable(div)
    return div.identifier:match("^ojs%-cell%-") and pandoc.Para(pandoc.Link(wanted.words[INTERACTIVE], wanted.page)) or nil
  end
  return document:walk({ Para = parted, Plain = parted, Div = observable }):walk({
    Inlines = function(inlines)
      local blocks = read(inlines, "span", wanted)
      return blocks and pandoc.utils.blocks_to_inlines(blocks, { pandoc.Space() })
    end,
    Blocks = function(blocks)
      local read_blocks = read(blocks, "div", wanted)
      return read_blocks and read_blocks:map(function(block) return block.t == "Plain" and pandoc.Para(block.content) or block end)
    end,
  }):walk({ Div = unless_unseen, Span = unless_unseen })
end
