// Draws one panel of a scene as SVG, at the size that it is given, and lets its handles be moved.
import { html, patch, sketch, svg } from "./elements.js";
import { word } from "./words.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const PICKING = ["Enter", " ", "Delete", "Backspace"];
const REACH = 28; // pixels within which a press takes the nearest handle
const clamp = (value, { low, high }) => Math.min(Math.max(value, low), high);
const colour = (role) => `var(--${role})`;

export class Plot {
  #panel;
  #size;
  #send;
  #x; // from data to pixels, with `back` for the other way
  #y;
  #picture = svg("g", { "aria-hidden": true });
  #svg = svg("svg", {}, this.#picture);
  #handles = new Map(); // kept from scene to scene, as they hold the focus

  constructor(area, send) {
    this.#send = send;
    this.element = html("div", { class: "demo-plot", style: `--area: ${area}` }, this.#svg);
    new ResizeObserver(() => this.#resize()).observe(this.element);
    this.#svg.addEventListener("pointerdown", (event) => this.#drag(event));
    // A touch near a handle drags it; any other is free to scroll the page.
    this.#svg.addEventListener("touchstart", (event) => this.#nearest(event.touches[0]) && event.preventDefault(), {
      passive: false,
    });
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.element;
    this.#size = { width, height, em: parseFloat(getComputedStyle(this.element).fontSize) };
    this.show(this.#panel);
  }

  show(panel) {
    this.#panel = panel;
    if (!this.#size) return this.#resize();
    const { width, height, em } = this.#size;
    if (!width) return;
    const longest = Math.max(2, ...panel.y.ticks.map(([, words]) => words.length));
    const [left, foot] = panel.framed ? [em * (1.75 + 0.56 * longest), 2.7 * em] : [0.7 * em, 0.6 * em];
    const frame = { left, right: width - 0.7 * em, top: em * (panel.title ? 1.6 : 0.6), bottom: height - foot };
    this.#x = scale(panel.x, frame.left, frame.right);
    this.#y = scale(panel.y, frame.bottom, frame.top);
    const box = { x: left, y: frame.top, width: frame.right - left, height: frame.bottom - frame.top };
    const marks = panel.marks.map((mark) => this.#mark(mark, Math.min(em / 18, 1)));
    patch(this.#picture, [
      sketch("g", {}, ...(panel.framed ? this.#axes(frame, em) : [])),
      sketch("svg", { ...box, viewBox: Object.values(box).join(" ") }, ...marks),
      text(panel.title, width < 14 * em ? em : left, em, panel.title_role, { class: "panel-title" }),
      ...Object.entries(panel.key).map(([words, role], row) =>
        text(words, left + 0.6 * em, frame.top + em * (1.3 + 1.3 * row), role, { class: "label" }),
      ),
      ...panel.labels.map(({ x, y, text: words, role, align, below }) =>
        text(words, this.#x(x), this.#y(y) + (below ? 1.6 : -0.9) * em, role, { class: `label ${align}` }),
      ),
    ]);
    for (const handle of panel.handles) this.#place(handle);
  }

  #axes({ left, right, top, bottom }, em) {
    const { x, y } = this.#panel;
    const crowded = (right - left) / x.ticks.length < 2.6 * em;
    const across = x.ticks.filter((_, index) => !crowded || index % 2 === x.ticks.length % 2);
    const rules = [
      ...x.ticks.map(([at]) => `M${this.#x(at)} ${top}V${bottom}`),
      ...y.ticks.map(([at]) => `M${left} ${this.#y(at)}H${right}`),
    ];
    const upright = { class: "center", transform: "rotate(-90)" };
    return [
      sketch("path", { class: "rules", d: rules.join("") }),
      sketch("path", { class: "spines", d: `M${left} ${top}V${bottom}H${right}` }),
      ...(x.ticks.length > 3 ? across : x.ticks).map(([at, words]) =>
        text(words, this.#x(at), bottom + 1.15 * em, "muted", { class: "center" }),
      ),
      ...y.ticks.map(([at, words]) => text(words, left - 0.4 * em, this.#y(at) + em / 3, "muted", { class: "right" })),
      text(x.label, (left + right) / 2, bottom + 2.35 * em, "ink", { class: "center" }),
      text(y.label, -(top + bottom) / 2, 0.9 * em, "ink", upright),
    ];
  }

  #mark({ kind, x, y, role, size, opacity }, shrink) {
    const r = size * shrink;
    const steps = x.map((_, i) => {
      const point = `${this.#x(x[i]).toFixed(1)} ${this.#y(y[i]).toFixed(1)}`;
      if (kind === "dots") return `M${point}m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
      return ((kind === "segments" ? i % 2 : i) ? "L" : "M") + point;
    });
    const style = `color: ${colour(role)}; --width: ${r}px; --opacity: ${opacity}`;
    return sketch("path", { class: `mark ${kind}`, d: steps.join(""), style });
  }

  #place(handle) {
    if (!this.#handles.has(handle.name)) this.#handles.set(handle.name, this.#newHandle(handle.name));
    const element = this.#handles.get(handle.name);
    const [x, y] = this.#pixels(handle);
    element.setAttribute("transform", `translate(${x} ${y})`);
    element.setAttribute("aria-label", word("{handle}. Enter picks it, and arrow keys move it.", { handle: handle.description }));
    element.classList.toggle("hollow", handle.hollow);
    element.style.color = colour(handle.role);
  }

  #newHandle(name) {
    const nudge = (event) => {
      // The focus alone picks nothing, for Tab passes over every handle on its way to the buttons.
      if (!ARROWS[event.key] && !PICKING.includes(event.key)) return;
      event.preventDefault();
      if (!ARROWS[event.key]) return this.#send(name);
      const [across, up] = ARROWS[event.key].map((sign) => sign * (event.shiftKey ? 5 : 1));
      this.#send(name, () => {
        const { x, y, step } = this.#panel.handles.find((handle) => handle.name === name);
        // A handle that moves in one direction only answers to all four keys.
        const [dx, dy] = step.includes(0) ? [across + up, across + up] : [across, up];
        return [clamp(x + dx * step[0], this.#panel.x), clamp(y + dy * step[1], this.#panel.y)];
      });
    };
    const attributes = { class: "handle", role: "button", tabindex: 0, "data-name": name, onkeydown: nudge };
    const element = svg("g", attributes, svg("circle", { class: "halo", r: 18 }), svg("circle", { class: "grip", r: 8 }));
    return this.#svg.appendChild(element);
  }

  #pixels({ x, y }) {
    return [this.#x(clamp(x, this.#panel.x)), this.#y(clamp(y, this.#panel.y))];
  }

  // Reveal scales the whole slide, so the screen's pixels are not the drawing's.
  #pointer({ clientX, clientY }) {
    const box = this.element.getBoundingClientRect();
    const zoom = box.width / this.#size.width;
    return [(clientX - box.left) / zoom, (clientY - box.top) / zoom];
  }

  #nearest(event) {
    const [x, y] = this.#pointer(event);
    const offsets = this.#panel.handles.map((handle) => {
      const [atX, atY] = this.#pixels(handle);
      return { name: handle.name, dx: atX - x, dy: atY - y, distance: Math.hypot(atX - x, atY - y) };
    });
    return offsets.filter(({ distance }) => distance < REACH).sort((a, b) => a.distance - b.distance)[0];
  }

  #drag(press) {
    const held = press.button === 0 && this.#nearest(press);
    if (!held) return;
    press.preventDefault();
    this.#handles.get(held.name).focus({ preventScroll: true, focusVisible: false });
    this.#send(held.name);
    this.#svg.setPointerCapture(press.pointerId);
    this.#svg.onpointermove = (move) => {
      if (move.pointerId !== press.pointerId) return;
      const [x, y] = this.#pointer(move);
      this.#send(held.name, [this.#x.back(x + held.dx), this.#y.back(y + held.dy)]);
    };
    this.#svg.onlostpointercapture = () => (this.#svg.onpointermove = null);
  }
}

function scale(axis, from, to) {
  const ratio = (to - from) / (axis.high - axis.low);
  const back = (pixel) => clamp(axis.low + (pixel - from) / ratio, axis);
  return Object.assign((value) => from + (value - axis.low) * ratio, { back });
}

function text(words, x, y, role, attributes) {
  return sketch("text", { x, y, style: `fill: ${colour(role)}`, ...attributes }, words);
}
