# The title, instructor and colours are set in course.yml; the decks' options in slides/_metadata.yml.
project:
  type: website
  output-dir: .build/plain-quarto  # a copy of _site/, for plain Quarto to empty, serve and publish
  render:
    - index.qmd
    - slides/*.qmd
    - reference/*.qmd
    - data/*.qmd
  # Plain `quarto render` builds through these two. The first executes and renders whatever has changed,
  # and stops on an error, or under `quarto publish` on a false claim. Quarto's own pass then writes
  # placeholders, and the second restores the real pages.
  pre-render: course render
  post-render: course render

website:
  search:
    location: navbar
    type: overlay
  navbar:
    right:
      - {text: Lectures, href: index.html}
      - {text: Project, href: reference/project.html}
      - {text: Glossary, href: reference/glossary.html}
      - {text: Formulas, href: reference/formulas.html}
      - {text: R to Python, href: reference/r-to-python.html}
      - {text: Data, href: data/index.html}

lang: en-GB
execute:
  enabled: false  # `course` executes each document once, for all formats
  echo: false
  warning: true
filters:
  - {at: pre-ast, path: _extensions/course/placeholder.lua}
html-math-method:
  method: katex
  url: /assets/katex/

format:
  html:
    theme: default
    css: [/assets/palette.css, /assets/fonts.css, /assets/styles.css, /assets/page.css, /assets/interactive.css]
    include-in-header: _extensions/course/head.html
    anchor-sections: false
    code-copy: hover
