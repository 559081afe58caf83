format:
  revealjs:
    css: [/assets/palette.css, /assets/fonts.css, /assets/styles.css, /assets/deck.css, /assets/quarto.css, /assets/interactive.css]
    include-in-header: [../_extensions/course/head.html, ../_extensions/course/deck-head.html]
    template-partials: [/_extensions/course/title-slide.html, /_extensions/course/toc-slide.html]
    filters: [{at: post-quarto, path: ../_extensions/course/filters/contents.lua}]
    width: 1280
    height: 720
    margin: 0
    max-scale: 4
    auto-stretch: false  # deck/fit.js shrinks pictures, in columns too
    center-title-slide: false
    slide-number: c/t
    history: false
    view-distance: 1  # or the first slide waits for the fonts of the next two
    mobile-view-distance: 1
    code-line-numbers: false
    code-copy: false
    citations-hover: false
    footnotes-hover: false
    crossrefs-hover: false
    pdf-max-pages-per-slide: 1
    chalkboard: true
    # No scroll view on narrow phones, as these slides do not fit it. Quarto passes the width only with a `view`.
    view: slides
    scroll-view: {activation-width: 0}
