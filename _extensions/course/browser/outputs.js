// Shows what a run writes, in order: text, tables, maths and figures.
import { html } from "./elements.js";
import { word } from "./words.js";

const display = (...children) => html("div", { class: "cell-output cell-output-display" }, ...children);

// KaTeX is only on a page that has maths of its own.
function maths(tex, displayMode = false) {
  const element = html("span", { class: `math ${displayMode ? "display" : "inline"}` }, tex);
  window.katex?.render(tex, element, { displayMode, throwOnError: false });
  return element;
}

function table({ right, rows: [head, ...body] }) {
  const cell = (tag) => (pieces, column) =>
    html(tag, { style: `text-align: ${right[column] ? "right" : "left"}` }, ...pieces.map((one, i) => (i % 2 ? maths(one) : one)));
  const row = (tag) => (cells) => html("tr", {}, ...cells.map(cell(tag)));
  return html("table", { class: "table" }, html("thead", {}, row("th")(head)), html("tbody", {}, ...body.map(row("td"))));
}

function figure({ svg }) {
  const frame = display();
  frame.innerHTML = svg; // drawn by lessonlib, which escapes all text
  frame.firstElementChild.setAttribute("aria-label", word("The figure that this code draws"));
  return frame;
}

const DISPLAYS = {
  table: (json) => display(table(JSON.parse(json))),
  math: (tex) => display(maths(tex, true)),
  figure: (json) => figure(JSON.parse(json)),
};

export function addOutput(log, kind, content) {
  if (kind in DISPLAYS) return log.append(DISPLAYS[kind](content));
  if (!log.lastChild?.matches(".printed")) {
    log.append(html("div", { class: "cell-output printed" }, html("pre", {}, html("code"))));
  }
  const text = log.lastChild.querySelector("code");
  if (text.lastChild?.className !== kind) text.append(html("span", { class: kind }));
  text.lastChild.append(content);
}
