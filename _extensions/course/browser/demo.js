// A demonstration: sends its state and each input to Python, and shows the scene that comes back.
import { control } from "./controls.js";
import { html, patch, setText, sketch } from "./elements.js";
import { Plot } from "./plot.js";
import { python, statusLine } from "./python.js";
import { word } from "./words.js";

export function demo(root) {
  let state = JSON.parse(decodeURIComponent(root.dataset.state ?? "{}"));
  let view;
  const waiting = []; // inputs not yet answered; the first is with Python

  async function exchange(event, value) {
    const request = JSON.stringify({ name: root.dataset.demo, state, event, value });
    const answer = JSON.parse(await python.call("update_demo", [request]));
    if (answer.error) throw new Error(answer.error);
    state = answer.state;
    view ??= build(root, answer, send);
    view.show(answer, waiting.length <= 1);
  }

  // `value` may be a function, for an input that depends on the answers to those before it.
  async function send(event, value) {
    const last = waiting.length > 1 && waiting.at(-1);
    const isPosition = (given) => given != null && typeof given !== "function";
    if (last?.event === event && isPosition(value) && isPosition(last.value)) waiting.pop(); // overtaken
    if (waiting.push({ event, value }) > 1) return;
    root.setAttribute("aria-busy", true);
    for (; waiting.length; waiting.shift()) {
      const [next] = waiting;
      await exchange(next.event, typeof next.value === "function" ? next.value() : next.value).catch((error) =>
        view.say(error.message),
      );
    }
    root.setAttribute("aria-busy", false);
  }

  let opening;
  const open = () => (opening ??= exchange().catch((error) => ((opening = undefined), Promise.reject(error))));
  root.append(statusLine(root, open));
}

function build(root, { scene, controls: descriptions }, send) {
  const rows = scene.layout.split(" ");
  const plots = scene.panels.map((_, index) => new Plot(String.fromCharCode(97 + index), send));
  const controls = descriptions.map((description) => control(description, send));
  const note = html("p", { class: "demo-note", role: "status" });
  const readouts = html("dl", { class: "demo-readouts" });
  const grid = html("div", { class: "demo-plots", "data-rows": rows.length }, ...plots.map((plot) => plot.element));
  grid.style.setProperty("--areas", rows.map((row) => `"${[...row].join(" ")}"`).join(" "));
  grid.addEventListener("keydown", ({ key }) => {
    const button = descriptions.find((one) => one.key === (key === "Backspace" ? "Delete" : key));
    if (button) send(button.name);
  });
  const name = root.querySelector(".plot")?.getAttribute("aria-label") || word("Demonstration");
  const inputs = html("div", { class: "demo-controls" }, ...controls.map(({ element }) => element));
  root.append(html("div", { class: "demo", role: "group", "aria-label": name }, grid, inputs, readouts, note));

  return {
    say: (words) => setText(note, words),
    // Controls are left alone while newer inputs wait, or a slider would jump back under the pointer.
    show({ state, scene }, isLatest) {
      scene.panels.forEach((panel, index) => plots[index].show(panel));
      if (isLatest) controls.forEach((one) => one.show(state, scene.captions));
      patch(readouts, scene.readouts.map(readout));
      setText(note, scene.note);
    },
  };
}

function readout({ label, value, role, span }) {
  const number = sketch("dd", { style: `color: var(--${role})` }, value);
  return sketch("div", { "data-span": span }, sketch("dt", {}, label), number);
}
