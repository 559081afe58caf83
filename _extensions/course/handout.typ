// The look of a handout. filters/handout.lua writes the text that follows this, and calls these functions.
#let order = json("order.json")
#let palette = order.palette.pairs().map(((role, colour)) => (role, rgb(colour))).to-dict()
#let word(english) = order.words.at(english)

// Short things stay on one page. A long one must break, or its end would be lost.
#let together(body, ..style) = layout(room => block(
  width: 100%, breakable: measure(body, width: room.width).height > 0.55 * room.height, ..style, body,
))
#let course-label(words, colour) = text(size: 8.5pt, weight: "semibold", tracking: 0.06em, fill: colour, upper(words))
#let course-box(label, colour, body) = block(above: 1.1em, below: 1.1em, together(
  inset: (x: 11pt, y: 9pt), fill: colour.lighten(94%), stroke: (left: 2pt + colour),
  { if label != none { block(below: 0.7em, sticky: true, course-label(word(label), colour)) }; body },
))
#let course-question = course-box.with("Question", palette.data)
#let course-objectives = course-box.with("By the end you can", palette.smooth)
#let course-takeaway = course-box.with(none, palette.accent)
#let course-instructor = course-box.with("For the instructor", palette.residual)
#let course-answer = course-box.with("Solution", palette.smooth)
#let course-callout = course-box.with(none, palette.muted)
#let course-callout-header(body) = block(sticky: true, below: 0.7em, strong(body))
#let course-hint(body) = block(text(fill: palette.muted, size: 0.95em)[#emph[#word("Hint").] #body])
#let course-exercise(body) = block(above: 1.4em, together(body))
#let course-self-check = course-exercise
#let flush-left(body) = { show math.equation.where(block: true): set align(left); body }
#let course-side(body) = together(text(size: 0.92em, flush-left(body)))
#let parts-of(body) = body.at("children", default: (body,)).filter(part => part not in ([ ], parbreak()))
#let course-half(body) = block(width: 100%, flush-left(body))
#let course-pair(body) = together(grid(columns: parts-of(body).map(_ => 1fr), gutter: 16pt, ..parts-of(body)))
#let course-annotated(body) = {
  let parts = parts-of(body)
  together(grid(columns: (63%, 1fr), gutter: 12pt, align: horizon, parts.slice(0, -1).join(), parts.last()))
}
#let course-subhead(body) = block(sticky: true, above: 1.1em, below: 0.7em, body)
#let course-forms(body) = block(below: 1.6em, text(size: 0.92em, fill: palette.muted, body))
#let course-csl-entry(body) = block(inset: (left: 1.5em), h(-1.5em) + body)
#let course-cell-output-stdout(body) = {
  show raw.where(block: true): set block(fill: none, stroke: (left: 1pt + palette.grid), radius: 0pt, inset: (x: 8pt, y: 3pt))
  body
}
#let course-cell-output-stderr = course-cell-output-stdout
#let course-tint(name, body) = if name == "none" { hide(body) } else {
  let colour = if name.match(regex("^#([0-9a-fA-F]{3}){1,2}$")) != none { name } else { order.colours.at(lower(name), default: none) }
  if name in palette { text(fill: palette.at(name), body) } else if colour != none { text(fill: rgb(colour), body) } else { body }
}
#let course-table(needed, body) = block(above: 1.3em, below: 1.3em, layout(room => {
  set text(size: calc.min(1, room.width / needed.to-absolute()) * 1em)
  together(body)
}))

// Plots are drawn for a slide; one scale for all keeps their text the same size on paper.
#let course-picture(path, alt, plot: false, width: auto, height: auto) = box(layout(room => {
  let natural = measure(image(path))
  let wide = if plot { natural.width * 0.545 } else if type(width) == ratio { width * room.width } else if width != auto {
    width
  } else if height != auto { natural.width * (height / natural.height) } else { natural.width * 0.75 }
  if plot and room.width < 320pt { wide = room.width }
  image(path, alt: alt, width: calc.min(wide, room.width, natural.width * (300pt / natural.height)))
}))

#let course-sheet(body) = {
  set text(size: 10pt)
  show heading: set text(size: 12pt)
  show heading: set block(above: 1.7em, below: 0.8em)
  set table(inset: (left: 0pt, right: 10pt, y: 5.2pt))
  show table: set align(left)
  show table: it => { // stretched to the column's width
    let (children, columns, ..rest) = it.fields()
    if columns.last() == auto { table(columns: (..columns.slice(0, -1), 1fr), ..rest, ..children) } else { it }
  }
  v(0.8em)
  columns(2, gutter: 18pt, body)
}

#let chapter(title: none, subtitle: none, eyebrow: none, body) = {
  set document(title: title, date: none)
  set text(font: ("Source Sans 3", "New Computer Modern Math"), size: 10.5pt, fill: palette.ink, lang: order.language)
  set par(leading: 0.68em, spacing: 1.2em)
  set strong(delta: 200)
  set page(
    paper: order.paper,
    margin: order.margin.pairs().map(((side, length)) => (side, eval(length))).to-dict(),
    footer: context text(size: 8.5pt, fill: palette.muted)[#show linebreak: [ ]
      #title #h(1fr) #counter(page).display()],
  )
  set table(inset: (x: 0.67em, y: 0.48em), stroke: (_, y) => (bottom: 0.5pt + palette.grid))
  set table.hline(stroke: 0.7pt + palette.muted)
  show table.cell.where(y: 0): set text(weight: "semibold")
  set math.mat(row-gap: 0.4em, column-gap: 0.9em)
  set figure(numbering: none) // a caption arrives with the page's number in it
  show figure: set block(breakable: true)
  show figure.where(kind: image): together
  show figure.caption: set text(size: 0.92em, fill: palette.muted)
  show quote.where(block: true): it => block(stroke: (left: 2pt + palette.grid), inset: (left: 11pt, y: 3pt), it.body)
  show heading: set text(weight: "semibold", size: 11.5pt)
  show heading.where(level: 1): set text(size: 15pt)
  show heading: set block(above: 1.6em, below: 0.8em)
  show link: set text(fill: palette.data)
  show raw: set text(font: ("Source Code Pro", "DejaVu Sans Mono"), size: 1.05em)
  show raw.where(block: true): set block(width: 100%, fill: palette.panel, inset: 8pt, radius: 2pt)
  show raw.where(block: true): it => block(breakable: it.lines.len() > 30, sticky: it.lang == "python", inset: 0pt, fill: none, stroke: none, it)
  show math.equation.where(block: true): it => layout(room => {
    let wide = measure(it).width
    if wide > room.width { scale(room.width / wide * 100%, reflow: true, box(width: wide, it)) } else { block(width: 100%, it) }
  })

  if eyebrow != none { block(below: 1em, course-label(eyebrow, palette.accent)) }
  block(below: 1.1em, text(size: 24pt, weight: "semibold", title))
  if subtitle != none { block(text(size: 13pt, fill: palette.muted, subtitle)) }
  body
}
