-- Runs last. From the document that Quarto has resolved for the page, Pandoc also writes the handout and the
-- notebook's prose, so that all three have the same words, numbers and references.
-- NAME.forms.json, beside the document, says which are wanted; they are left in NAME.written.json.
local from_html = require("from_html")

local function in_form(document, form)
  local function settle(element)
    if not element.classes:includes("in-forms") then return nil end
    if not element.classes:includes(form) then element.content = {} end
    -- On the page the mark stays, so that `course check` knows where the forms are meant to differ.
    return form == "html" and element or element.content
  end
  return document:walk({ Div = settle, Span = settle })
end

-- The page's title block would say again what its byline says.
local function page(document)
  for _, name in ipairs({ "author", "authors", "by-author", "by-affiliation", "affiliations", "date" }) do
    document.meta[name] = nil
  end
  return in_form(document, "html"):walk({
    Div = function(div) return div.classes:includes("notebook-cell") and div.content or nil end,
  })
end

local function cited(document, title)
  if not (document.meta.bibliography or document.meta.references) then return document end
  local _, with_references = pandoc.log.silence(pandoc.utils.citeproc, document) -- the page's own run will warn
  local last = with_references.blocks:at(-1)
  if #with_references.blocks > #document.blocks and #last.content > 0 then
    with_references.blocks:insert(#with_references.blocks, pandoc.Header(2, title))
  end
  return with_references
end

-- These forms travel alone: their links lead to the site, and their pictures are listed, to be put inside.
local function portable(document, site, folder, pictures)
  local function on_site(target)
    if target:match("^%a[%w+.-]*:") or target:match("^//") then return target end
    local path, steps = "/" .. (target:match("^/(.*)") or folder .. "/" .. target):gsub("^%./", ""), 1
    while steps > 0 do path, steps = path:gsub("/[^/]+/%.%./", "/", 1) end
    return site .. path:sub(2)
  end
  return document:walk({
    Link = function(link)
      if link.target:match("^#") or link.classes:includes("lightbox") then return link.content end
      return pandoc.Link(link.content, on_site(link.target))
    end,
    Image = function(image)
      pictures:insert(image.src)
      image.attributes.source, image.src = image.src, "course-picture-" .. #pictures
      return image
    end,
  })
end

function Pandoc(document)
  local stem = quarto.doc.input_file:gsub("%.ipynb$", "")
  local order = io.open(stem .. ".forms.json")
  if not order then return nil end
  local wanted = pandoc.json.decode(order:read("a"), false)
  order:close()

  local copy = cited(document:clone(), wanted.words.References)
  for _, name in ipairs({ "title", "subtitle", "eyebrow" }) do -- always as inlines, which YAML does not promise
    local given = copy.meta[name] or pandoc.Inlines({})
    copy.meta[name] = pandoc.utils.type(given) == "Blocks" and pandoc.utils.blocks_to_inlines(given) or pandoc.Inlines(given)
  end
  for _, name in ipairs({ "abstract", "description" }) do -- which the page has in its title block
    local given = copy.meta[name]
    if given then copy.blocks:insert(1, pandoc.Div(pandoc.utils.type(given) == "Blocks" and given or pandoc.Para(given))) end
  end
  local written = { program = quarto.paths.typst() }
  local resolved = from_html(copy, wanted)
  for form, module in pairs(wanted.writers) do
    local write, pictures, unset = require(module), pandoc.List(), pandoc.List()
    local function prepared(part) return portable(part, wanted[form].site, wanted.folder, pictures) end
    written[form] = { text = write(in_form(resolved, form), prepared, wanted.words, unset), pictures = pictures, unset = unset }
  end
  local file = assert(io.open(stem .. ".written.json", "wb"))
  file:write(pandoc.json.encode(written))
  file:close()
  return page(document)
end
