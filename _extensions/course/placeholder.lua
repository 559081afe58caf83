-- For Quarto's own pass over the project, whose pages the post-render hook replaces.
-- The sources still hold instructor blocks and unexecuted cells, so none of them may get through.
function Pandoc(document)
  document.blocks = {
    pandoc.Para("This page was not finished. Run course render, and look in the _site folder."),
  }
  return document
end
