// The controls that a demonstration asks for. Each has an element, and `show` to match it to the state.
import { html, setText } from "./elements.js";

const button = (label, onclick) => html("button", { type: "button", onclick }, label);

const KINDS = {
  Button({ name, label }, send) {
    const element = button(label, () => send(name));
    return { element, show: (_, captions) => setText(element, captions[name] ?? label) };
  },

  Toggle({ name, label }, send) {
    let pressed;
    const element = button(label, () => send(name, (pressed = !pressed)));
    return { element, show: (state) => element.setAttribute("aria-pressed", (pressed = Boolean(state[name]))) };
  },

  Choice({ name, label, options }, send) {
    const buttons = options.map(([value, words]) => button(words, () => send(name, value)));
    return {
      element: html("div", { class: "choice", role: "group", "aria-label": label }, html("span", {}, label), ...buttons),
      show: (state) => buttons.forEach((one, i) => one.setAttribute("aria-pressed", options[i][0] === state[name])),
    };
  },

  Slider({ name, label, low, high, step, decimals }, send) {
    let current;
    const limits = { min: low, max: high, "aria-label": label };
    const range = html("input", { type: "range", step, ...limits, oninput: () => send(name, range.valueAsNumber) });
    const typed = html("input", {
      type: "number",
      step: 10 ** -decimals,
      ...limits,
      onchange: () => send(name, typed.value === "" ? current : typed.valueAsNumber),
    });
    return {
      element: html("div", { class: "slider" }, html("span", {}, label), typed, range),
      show(state) {
        range.value = current = state[name];
        if (typed.value !== current.toFixed(decimals)) typed.value = current.toFixed(decimals);
        range.style.setProperty("--share", `${(100 * (current - low)) / (high - low)}%`);
      },
    };
  },
};

export const control = (description, send) => KINDS[description.kind](description, send);
