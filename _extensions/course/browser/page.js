// What a reading page needs on a narrow screen: its contents, and nothing cut off without a word.
import { html } from "./elements.js";
import { regroupDisplayFormula, regroupInlineFormula } from "./math-breaks.js";
import { themeButton } from "./theme-button.js";
import { word } from "./words.js";

const SMALLEST_FIGURE = 0.46; // of its natural width, below which its labels are hard to read
const all = (selector) => [...document.querySelectorAll(`main :is(${selector})`)];
const excess = (box) => box.scrollWidth - box.clientWidth;

// A formula shrinks a little if that is enough. Otherwise it breaks into lines, and then shrinks if it must.
function fitFormulas() {
  all(".math.inline").forEach(regroupInlineFormula);
  const formulas = all(".math.display");
  for (const formula of formulas) formula.classList.remove("broken"), formula.style.removeProperty("font-size");
  const share = (formula) => (excess(formula) > 1 ? (formula.clientWidth - 8) / formula.scrollWidth : 1);
  for (const formula of formulas.filter((each) => share(each) < 0.8)) {
    regroupDisplayFormula(formula);
    formula.classList.add("broken");
  }
  for (const [formula, size] of formulas.map((each) => [each, share(each)])) {
    if (size < 1) formula.style.fontSize = `${Math.max(size, 0.6)}em`;
  }
}

// Put a remark beside an element for as long as it is needed.
const remarks = new WeakMap();
function remark(element, needed, make, where) {
  if (needed && !remarks.has(element)) remarks.set(element, make());
  needed ? element[where](remarks.get(element)) : remarks.get(element)?.remove();
}

function markScrolling() {
  const boxes = all("pre, div.sourceCode, table, .math.display, .cell-output-display, .column");
  const scrolls = boxes.map((box) => excess(box) > 1 && getComputedStyle(box).overflowX !== "visible");
  boxes.forEach((box, index) => {
    if (scrolls[index]) box.tabIndex = 0; // within reach of the keyboard too
    box.classList.toggle("scrolls", scrolls[index]);
    remark(box, scrolls[index], () => html("span", { class: "scroll-cue" }, `${word("Scroll sideways for the rest")} →`), "before");
  });
}

function offerEnlargement() {
  const naturalWidth = (figure) => figure.naturalWidth ?? figure.width.baseVal.value;
  const figures = all("svg.plot, img").filter((figure) => !figure.closest("a, .cover-figure, [data-demo], [data-live]"));
  const shrunk = figures.map((figure) => {
    const { width } = figure.getBoundingClientRect();
    return width > 200 && width < 500 && width < SMALLEST_FIGURE * naturalWidth(figure);
  });
  figures.forEach((figure, index) => {
    const onclick = () => enlarge(figure, Math.min(0.6 * naturalWidth(figure), 1000));
    figure.onclick = shrunk[index] ? onclick : null;
    remark(figure, shrunk[index], () => html("button", { class: "enlarge", onclick }, word("Enlarge")), "after");
  });
}

function enlarge(figure, width) {
  const copy = figure.cloneNode(true);
  copy.style.cssText = `width: ${width}px; max-width: none; height: auto`;
  const dialog = html(
    "dialog",
    { class: "enlarged", onclose: () => dialog.remove() },
    html("span", { class: "scroll-cue" }, `${word("Scroll sideways for the rest")} →`),
    html("div", { tabindex: 0 }, copy),
    html("button", { class: "enlarge", autofocus: "", onclick: () => dialog.close() }, word("Close")),
  );
  document.body.append(dialog);
  dialog.showModal();
}

// Quarto hides its own contents on a narrow screen.
function addContents() {
  const links = [...document.querySelectorAll("#TOC > ul > li > a")].map((link) => html("li", {}, html("a", { href: link.hash }, ...link.cloneNode(true).childNodes)));
  const contents = html("details", { class: "contents" }, html("summary", {}, word("Contents")), html("ol", {}, ...links));
  if (links.length) (document.querySelector("main .forms") ?? document.querySelector("#title-block-header"))?.after(contents);
}

function adapt() {
  fitFormulas();
  markScrolling();
  offerEnlargement();
}

document.querySelector("#quarto-search")?.before(themeButton());
addContents();
const suitMain = () => document.querySelectorAll("main").forEach(suitBoxes);
addEventListener("themechange", suitMain);
suitMain();
let width = innerWidth;
addEventListener("resize", () => width !== innerWidth && ((width = innerWidth), adapt()));
document.fonts.addEventListener("loadingdone", adapt);
for (const type of ["load", "toggle", "shown.bs.tab", "shown.bs.collapse"]) document.addEventListener(type, adapt, { capture: true });
adapt();
// What was added above has moved the passage that a link led to.
document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
