// Brings live cells, exercises and demonstrations to life, and decides when Python is worth loading.
import { demo } from "./demo.js";
import { offerEarlierEdits } from "./earlier-edits.js";
import { editKeyPrefix, getEditKey } from "./edits.js";
import { html } from "./elements.js";
import { editableCell, liveCell, openEditor } from "./live-cell.js";
import { python } from "./python.js";
import { word } from "./words.js";

// Python is a large download, so it waits for a reader who stays: one who leafs through does not need it.
const STAY_AT_A_WIDGET = 1500; // milliseconds
const STAY_BEFORE_A_WIDGET = 3000;
const SLIDES_AHEAD = 4;

const findWidgets = () => [...document.querySelectorAll("[data-live=true], [data-demo], .exercise > [data-edit=true]")];
const widgets = findWidgets();
const isDeck = Boolean(document.querySelector(".reveal"));
let waiting;

// Paper and speaker view's previews keep what was rendered.
if (/[?&](print-pdf|view=print|receiver)\b/.test(location.search)) {
  document.documentElement.classList.add("stand-ins");
} else {
  if (isDeck && !Reveal.isReady()) await new Promise((ready) => Reveal.on("ready", ready));
  for (const root of widgets) {
    keepInput(root);
    (root.dataset.demo ? demo : liveCell)(root);
  }
  isDeck ? inDeck() : onPage();
  python.addEventListener("status", warmUp);
  offerEarlierEdits({ editKeyPrefix, getEditKey, openEditor, html, word });
}

// Does the imports that the first Run would wait for. The last cell has the most code before it.
function warmUp() {
  const last = [...document.querySelectorAll("[data-setup]")].at(-1);
  if (!last || python.status.phase !== "ready") return;
  python.call("preload_imports", [last.dataset.setup, decodeURIComponent(last.dataset.code)]).catch(() => {});
}

function loadAfter(delay) {
  clearTimeout(waiting);
  if (delay) waiting = setTimeout(() => python.load(), delay);
}

function inDeck() {
  const arrive = () => {
    const slides = Reveal.getSlides();
    const here = slides.indexOf(Reveal.getCurrentSlide());
    const ahead = slides.slice(here, here + 1 + SLIDES_AHEAD).findIndex((slide) => slide.querySelector("[data-python]"));
    const isReading = ahead > 0 && !Reveal.isFirstSlide();
    loadAfter(ahead === 0 ? STAY_AT_A_WIDGET : isReading && STAY_BEFORE_A_WIDGET);
  };
  Reveal.on("slidechanged", arrive);
  arrive();
  // Leaving its scroll view, as when a phone is turned, Reveal rebuilds the slides from their HTML.
  const putBack = () => findWidgets().forEach((copy, i) => copy !== widgets[i] && copy.replaceWith(widgets[i]));
  new MutationObserver(putBack).observe(Reveal.getSlidesElement(), { childList: true });
  putBack();
}

function onPage() {
  for (const root of document.querySelectorAll("[data-edit=true]")) {
    if (!widgets.includes(root)) editableCell(root, keepInput);
  }
  for (const exercise of document.querySelectorAll(".exercise")) {
    for (const hint of exercise.querySelectorAll(".hint")) fold(hint, "hint", "Hint");
    for (const answer of exercise.querySelectorAll(".answer")) fold(answer, "answer", "Solution");
    const still = exercise.querySelector(":scope > .cell:not(.live-cell, [data-demo]):has(code.sourceCode)");
    still?.after(html("p", { class: "needs-notebook" }, word("Run this one in the notebook.")));
  }
  const near = new Set();
  const watch = new IntersectionObserver(
    (changes) => {
      for (const { target, isIntersecting } of changes) isIntersecting ? near.add(target) : near.delete(target);
      loadAfter(near.size && STAY_BEFORE_A_WIDGET);
    },
    { rootMargin: "100% 0px" },
  );
  widgets.forEach((root) => watch.observe(root));
}

function fold(block, name, label) {
  const details = html("details", { class: "fold" }, html("summary", {}, word(label)));
  block.replaceWith(details);
  block.classList.replace(name, `folded-${name}`);
  details.append(block);
}

// Keys and touches in a widget are its own. Escape hands the keys back, and a clicker always turns the slide.
function keepInput(root) {
  root.dataset.preventSwipe = "";
  for (const type of ["focusin", "click"]) root.addEventListener(type, () => python.load());
  const letGo = () => {
    document.activeElement.blur();
    getSelection().removeAllRanges();
  };
  const turn = (event) => {
    if (!isDeck || !["PageDown", "PageUp"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    letGo();
    event.key === "PageDown" ? Reveal.next() : Reveal.prev();
  };
  root.addEventListener("keydown", turn, { capture: true });
  for (const type of ["keydown", "keypress", "keyup"]) {
    root.addEventListener(type, (event) => {
      event.stopPropagation();
      if (event.key === "Escape") letGo();
    });
  }
  // After a mouse click on a button, a presenter's arrow keys should turn the slide again.
  root.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
}
