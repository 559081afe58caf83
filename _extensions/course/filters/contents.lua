-- A deck's contents, which Quarto's template would put before our title slide, follow it.

local function contents(meta, slides)
  return pandoc.Blocks({
    pandoc.Header(2, meta["toc-title"] or "", { id = "TOC" }),
    pandoc.Div(pandoc.structure.table_of_contents(slides, PANDOC_WRITER_OPTIONS), { role = "doc-toc" }),
  })
end

function Pandoc(document)
  if not PANDOC_WRITER_OPTIONS.table_of_contents then
    return nil
  end
  local opening, slides = pandoc.Blocks({}), pandoc.Blocks({})
  for _, block in ipairs(document.blocks) do
    local starts_slide = block.t == "HorizontalRule"
      or (block.t == "Header" and block.level <= (PANDOC_WRITER_OPTIONS.slide_level or 2) and block.identifier ~= "cover")
    local part = (starts_slide or #slides > 0) and slides or opening
    part:insert(block)
  end
  document.blocks = opening .. contents(document.meta, slides) .. slides
  return document
end
