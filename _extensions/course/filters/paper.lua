-- Converts each `paper` div to a complete Typst document, with the handout's writer. Plain Pandoc runs this.
package.path = pandoc.path.directory(PANDOC_SCRIPT_FILE) .. "/?.lua;" .. package.path
local write_handout = require("handout")

local function set_image_sources(blocks)
  return blocks:walk({
    Image = function(image)
      image.attributes.source = image.src
      return image
    end,
  })
end

-- The div's first two paragraphs are the paper's title and the line above it.
function Div(div)
  if not div.classes:includes("paper") then return nil end
  local title, eyebrow = div.content:remove(1).content, div.content:remove(1).content
  local document = pandoc.Pandoc(div.content, { title = title, subtitle = pandoc.Inlines({}), eyebrow = eyebrow })
  local unsupported_math = pandoc.List()
  local typst = write_handout(document, set_image_sources, nil, unsupported_math)
  if #unsupported_math > 0 then
    io.stderr:write("A PDF cannot typeset $" .. unsupported_math[1] .. "$. Use simpler TeX.")
    os.exit(1)
  end
  return pandoc.RawBlock("typst", typst)
end
