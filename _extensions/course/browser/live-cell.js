// A rendered cell becomes an editor with Run and Reset. Its rendered output stays until the first run.
import { CodeJar } from "./codejar/codejar.js";
import { editOf } from "./edits.js";
import { html, setText } from "./elements.js";
import { highlight } from "./highlight.js";
import { addOutput } from "./outputs.js";
import { python, statusLine } from "./python.js";
import { word } from "./words.js";

const button = (name, label, onclick) => html("button", { type: "button", class: name, onclick }, word(label));
const editors = new Map(); // by cell, for each cell that has an editor
const openers = new Map(); // by cell, the function that gives an editable cell its editor

export function openEditor(root) {
  if (!editors.has(root)) openers.get(root)?.();
  return editors.get(root);
}

// The setup and current code of each edited cell. Python applies those that precede the cell that it runs.
const serializeEdits = () =>
  JSON.stringify([...editors].filter(([, editor]) => editor.isEdited()).map(([root, editor]) => [root.dataset.setup, editor.code()]));

// A cell that stays as it was rendered until Edit is pressed.
export function editableCell(root, onOpen) {
  const open = () => {
    edit.remove();
    liveCell(root);
    onOpen(root);
  };
  const edit = html("div", { class: "live-bar edit-bar" }, button("edit", "Edit", () => {
    open();
    root.querySelector("[role=textbox]").focus();
  }));
  root.append(edit);
  openers.set(root, open);
  if (editOf(root).read() != null) open();
}

export function liveCell(root) {
  const original = decodeURIComponent(root.dataset.code);
  const rendered = [...root.children].filter((child) => !child.matches(".scroll-cue, :has(code.sourceCode)"));
  const edit = editOf(root, recall);
  let running; // the AbortController of the run in progress
  let shown = original; // the code whose output is showing
  let undo; // what Reset took away, until the next change

  const editor = html("code", {
    class: "sourceCode python",
    role: "textbox",
    tabindex: 0,
    "aria-multiline": true,
    "aria-label": word("Python code. Shift and Enter runs it."),
    autocapitalize: "off",
    autocorrect: "off",
    onkeydown(event) {
      if (event.key !== "Enter" || !(event.shiftKey || event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      if (!running) run();
    },
  });
  const output = html("div", { class: "live-output", role: "log", "aria-label": word("Output"), tabindex: 0 }, ...rendered);
  const note = html("span", { class: "live-note" });
  const runButton = button("run", "Run", () => (running ? running.abort() : run()));
  runButton.title = "Shift+Enter";
  const resetButton = button("reset", "Reset", () => (undo ? takeBack() : reset()));
  root.replaceChildren(
    html(
      "div",
      { class: "live-input" },
      html("div", { class: "sourceCode live-code" }, html("pre", { class: "sourceCode" }, editor)),
      html("div", { class: "live-bar" }, statusLine(root), note, resetButton, runButton),
    ),
    output,
  );
  root.classList.add("live-cell");

  // Tab is left to move the focus, so that a keyboard can get out again.
  const jar = CodeJar(editor, highlight, { tab: "    ", indentOn: /[:([{]$/, catchTab: false, addClosing: false });
  const code = () => jar.toString().replaceAll("\u00a0", " ");
  jar.updateCode(edit.read() ?? original);
  jar.onUpdate(changed);
  editor.addEventListener("input", changed);
  editors.set(root, { code, isEdited: () => code() !== original, setCode: (text) => jar.updateCode(text) });
  showState();
  if (root.closest(".reveal")) keepOnSlide(root);

  function changed() {
    const isEdited = code() !== original;
    if (isEdited) undo = undefined;
    edit.write(isEdited ? code() : null);
    showState();
  }

  function recall() {
    const kept = edit.read();
    if (kept !== undefined && (kept ?? original) !== code()) jar.updateCode(kept ?? original);
  }

  function showState() {
    const isStale = !running && code() !== shown;
    setText(runButton, word(running ? "Stop" : "Run"));
    setText(resetButton, word(undo ? "Undo" : "Reset"));
    if (!running) setText(note, isStale ? word("Edited, not yet run") : "");
    output.classList.toggle("stale", isStale);
    if (output.querySelector(".plot")) root.classList.add("draws"); // and stays so, or an error would move the code
  }

  async function run() {
    const controller = (running = new AbortController());
    let isSilent = true;
    const onOutput = (kind, content) => {
      if (controller !== running) return;
      if (isSilent) output.replaceChildren();
      isSilent = false;
      addOutput(output, kind, content);
    };
    let seconds = 0;
    const clock = setInterval(() => {
      const isUnderWay = controller === running && python.status.phase === "ready";
      if (isUnderWay) setText(note, word("Running, {seconds} s", { seconds: ++seconds }));
    }, 1000);
    shown = code();
    setText(note, "");
    output.setAttribute("aria-busy", true);
    showState();
    await python
      .call("run", [root.dataset.setup, shown, serializeEdits()], { onOutput, signal: controller.signal })
      .catch((error) => onOutput("error", error.message));
    clearInterval(clock);
    if (isSilent) onOutput("silence", word("The cell ran, and printed nothing."));
    if (controller !== running) return;
    finish();
    output.scrollTop = output.querySelector(".error") ? output.scrollHeight : 0;
  }

  function finish() {
    running = undefined;
    output.setAttribute("aria-busy", false);
    showState();
  }

  function reset() {
    const taken = code() === original ? undefined : { code: code(), shown, outputs: [...output.children] };
    running?.abort();
    restore({ code: original, shown: original, outputs: rendered });
    undo = taken;
    finish();
  }

  function takeBack() {
    running?.abort();
    restore(undo);
    finish();
  }

  function restore(state) {
    shown = state.shown;
    output.replaceChildren(...state.outputs);
    jar.updateCode(state.code);
  }
}

// The cell may grow into the space that its slide has left. Beyond that, its parts scroll.
function keepOnSlide(root) {
  const measure = () => {
    if (root.style.maxHeight) return;
    const slide = root.closest("section");
    const frame = slide.getBoundingClientRect();
    const bottom = Math.max(...[...slide.children].map((child) => child.getBoundingClientRect().bottom));
    const spare = (frame.bottom - bottom) * (slide.offsetHeight / frame.height);
    const room = spare - parseFloat(getComputedStyle(slide).paddingBottom);
    root.style.maxHeight = `${root.offsetHeight + Math.max(room, 0) + 1}px`;
  };
  for (const type of ["focusin", "click"]) root.addEventListener(type, measure, { capture: true });
}
