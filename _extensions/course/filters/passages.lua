-- A chapter has passages where its deck has sections, so a reference to a slide names the passage.
function Pandoc(document)
  local titles = {}
  document:walk({
    Span = function(span)
      if span.classes:includes("passage") or span.classes:includes("minor") then
        titles[span.identifier] = pandoc.utils.stringify(span):gsub("%.$", "")
      end
    end,
  })
  return document:walk({
    Cite = function(cite)
      local id = #cite.citations == 1 and cite.citations[1].id
      if titles[id] and id:match("^sec%-") then
        return pandoc.Link(pandoc.Quoted("DoubleQuote", titles[id]), "#" .. id)
      end
    end,
  })
end
