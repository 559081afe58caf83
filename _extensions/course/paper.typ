// What an exam paper adds to handout.typ: lines for the student's name, and space for the answers.
#let course-name-lines(..labels) = block(above: 2em, below: 2em, grid(
  columns: (3fr, 2fr), gutter: 18pt,
  ..labels.pos().map(label => [#label #box(width: 1fr, stroke: (bottom: 0.6pt + palette.ink))]),
))
#let course-answer-space(height) = block(
  width: 100%, height: height, breakable: false, radius: 2pt, stroke: 0.5pt + palette.muted,
)
#let course-answer-lines(..labels) = block(above: 1.6em, breakable: false, grid(
  columns: (1fr, 1fr), column-gutter: 18pt, row-gutter: 1.8em,
  ..labels.pos().map(label => [#label #box(width: 1fr, stroke: (bottom: 0.6pt + palette.ink))]),
))
// A question stays on one page with its answer space, unless it is longer than a page.
#let course-exercise(body) = block(above: 1.8em, layout(room => block(
  width: 100%, breakable: measure(body, width: room.width).height > 0.9 * room.height, body,
)))
