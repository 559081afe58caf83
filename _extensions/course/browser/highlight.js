// Colours Python as it is typed, with the classes that Pandoc gives it.
import { html } from "./elements.js";

const words = (list) => `\\b(?:${list.replaceAll(" ", "|")})\\b`;
const CLASSES = {
  co: /#.*/.source,
  st: /(?:\b[rbf]{1,2})?(?:"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)/.source,
  kw: words(
    "and as assert break class continue def del elif else except finally for from global if import in is " +
      "lambda nonlocal not or pass raise return try while with yield",
  ),
  va: words("True False None"),
  bu: words("abs all any dict enumerate float int len list max min print range round set sorted str sum tuple zip"),
  dv: /\b\d[\d_]*\.?\d*(?:e[-+]?\d+)?/.source,
};
const TOKEN = new RegExp(Object.values(CLASSES).map((pattern) => `(${pattern})`).join("|"), "g");

function coloured(code) {
  const parts = [];
  let done = 0;
  for (const match of code.matchAll(TOKEN)) {
    const span = (text) => html("span", { class: Object.keys(CLASSES)[match.slice(1).findIndex(Boolean)] }, text);
    // What an f-string holds in braces is code again.
    const pieces = /^r?fr?["']/.test(match[0]) ? match[0].split(/(\{[^{}]*\})/) : [match[0]];
    parts.push(code.slice(done, match.index), ...pieces.flatMap((piece, i) => (i % 2 ? coloured(piece) : span(piece))));
    done = match.index + match[0].length;
  }
  return [...parts, code.slice(done)];
}

export function highlight(editor) {
  editor.replaceChildren(...coloured(editor.textContent));
  editor.normalize();
}
