// Measure what is drawn inside `root`, a slide or a page's body. judge.py decides what is a problem.
async function measure(root) {
  const UNKNOWN_COMMAND = '.katex-html [style*="rgb(204, 0, 0)"]';
  const isSlide = root !== document.body;
  const all = (selector) => [...root.querySelectorAll(selector)];
  const box = ({ left, top, right, bottom }) => ({ left, top, right, bottom });
  const scaleOf = ({ a, b }) => Math.hypot(a, b);
  const tex = (maths) => maths.querySelector("annotation")?.textContent;
  const name = (element) =>
    element.getAttribute("aria-label") || element.alt || (element.matches(".katex") && tex(element)) ||
    (element.matches("svg") ? "a figure" : element.textContent.trim()) || `<${element.localName}>`;
  const isDrawn = (element) =>
    element.checkVisibility() && !element.closest(".katex-mathml, .visually-hidden, .python-status, .cover-figure text, .slide .footer");

  await Promise.allSettled(all("img").map((image) => ((image.loading = "eager"), image.decode())));
  root.getBoundingClientRect(); // fonts are asked for only once something is laid out in them
  await document.fonts.ready;

  function fontSize(element) {
    const { fontSize } = getComputedStyle(element);
    if (element instanceof SVGGraphicsElement) return parseFloat(fontSize) * scaleOf(element.getScreenCTM());
    const drawing = element.closest("foreignObject");
    if (drawing) return parseFloat(fontSize) * scaleOf(drawing.getScreenCTM());
    let scale = element.currentCSSZoom ?? 1;
    for (let outer = element; outer; outer = outer.parentElement) {
      scale *= scaleOf(new DOMMatrix(getComputedStyle(outer).transform));
    }
    return parseFloat(fontSize) * scale;
  }

  // A subscript or superscript counts at the size of the line that it belongs to.
  function lineSize(element) {
    const label = element.closest("svg text");
    if (label?.children.length) return Math.max(...[...label.querySelectorAll("tspan")].map(fontSize));
    const script = element.closest(".mtight, sub, sup");
    return script ? lineSize(script.parentElement) : fontSize(element);
  }

  // The left and right edges that the boxes around `element` leave for it.
  function column(element, drawn) {
    const edges = { left: -1e6, right: 1e6 };
    for (let outer = element; root.contains(outer); outer = outer.parentElement) {
      const { display, position, paddingLeft, paddingRight } = getComputedStyle(outer);
      if (outer instanceof HTMLElement && !/^(inline|contents)$/.test(display)) {
        const { left, right } = outer.getBoundingClientRect();
        edges.left = Math.max(edges.left, left + (outer === root ? parseFloat(paddingLeft) : 0));
        edges.right = Math.min(edges.right, right - (outer === root ? parseFloat(paddingRight) : 0));
      }
      if (position === "absolute" && outer !== root) return edges;
    }
    const side = !element.closest(".side") && root.querySelector(":scope > .side")?.getBoundingClientRect();
    if (side && drawn.bottom > side.top && drawn.top < side.bottom) edges.right = Math.min(edges.right, side.left);
    return edges;
  }

  const pieces = [];
  const addPiece = (what, rectangle, parent) =>
    rectangle.width && pieces.push({ what, ...box(rectangle), column: column(parent, rectangle) });
  const texts = [];
  const prose = [];
  const lettered = new Map(); // each element that draws words, and those words
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const parent = node.parentElement;
    if (!/[^\s\u200b]/.test(node.data) || parent.closest("script, style")) continue;
    if (!parent.closest(".math, .katex, pre, code, textarea")) {
      prose.push({ text: node.data, in_notes: !!parent.closest("aside.notes") });
    }
    if (!isDrawn(parent)) continue;
    const maths = parent.closest(".katex");
    const text = maths ? name(maths) : node.data;
    if (!parent.closest(`.katex-error, ${UNKNOWN_COMMAND}`)) lettered.set(parent, text);
    if (!isSlide) continue;
    texts.push({ text, size: lineSize(parent) });
    if (maths) continue;
    const range = new Range();
    range.selectNode(node);
    // A figure's labels may hang a little outside it, so they are held to the slide's edges alone.
    addPiece(node.data, range.getBoundingClientRect(), parent.closest("svg") ? root.parentElement : parent);
  }
  // Without ll.use_style(), Matplotlib draws letters as outlines, 100 units high before scaling.
  const onSlide = (selector) => (isSlide ? all(selector) : []);
  for (const label of onSlide('.plot g[transform*="scale("]:has(> use)').filter((g) => !g.closest(".cover-figure"))) {
    lettered.set(label, "a figure's label");
    texts.push({ text: "a figure's label", size: 100 * scaleOf(label.getScreenCTM()) });
  }
  for (const part of onSlide(".katex-html > *").filter(isDrawn)) {
    const maths = part.closest(".katex");
    addPiece(name(maths), part.getBoundingClientRect(), maths.parentElement);
  }
  const blocks = "svg, img, canvas, video, iframe, table, pre, button, input, select, .question, .takeaway";
  const outsideMaths = (element) => !element.parentElement.closest(".katex, svg") && isDrawn(element);
  for (const block of onSlide(blocks).filter(outsideMaths)) {
    addPiece(name(block), block.getBoundingClientRect(), block.parentElement);
  }

  return {
    frame: box((root.closest(".slides") ?? root).getBoundingClientRect()),
    colours: colourPairs(root, lettered),
    pieces: root.matches(".scrollable") ? [] : pieces,
    texts,
    prose,
    clippers: onSlide("*:not(svg, svg *, .katex *, input, select, .scrollable *)")
      .filter((element) => outsideMaths(element) && getComputedStyle(element).overflow !== "visible")
      .filter((element) => element.clientWidth > 1) // or it is there for screen readers alone
      .map((element) => ({
        what: name(element),
        hidden: Math.max(element.scrollWidth - element.clientWidth, element.scrollHeight - element.clientHeight),
      })),
    figures: all("img, svg[role=img], canvas").filter(outsideMaths).map((figure) => ({
      what: figure.getAttribute("src") || name(figure),
      alt: figure.getAttribute("alt") ?? figure.getAttribute("aria-label") ?? "",
      decorative: !!figure.closest("[aria-hidden=true], [role=presentation]"),
      height: figure.getBoundingClientRect().height,
      loaded: figure.naturalWidth !== 0,
    })),
    maths: all(".math").map((maths) => ({
      tex: tex(maths) ?? maths.textContent,
      in_notes: !!maths.closest("aside.notes"),
      typeset: !!maths.querySelector(".katex"),
      // KaTeX marks a formula that it cannot parse, but only reddens a command that it does not know.
      error: maths.querySelector(".katex-error")?.title ?? maths.querySelector(UNKNOWN_COMMAND)?.textContent ?? "",
    })),
    contents: root.id === "TOC",
    notes: all("aside.notes > :not(style, link, .instructor)").map((part) => part.textContent).join(""),
    stderr: all(".cell-output-stderr").map((output) => output.textContent),
    links: all("a[href]").map((link) => new URL(link.getAttribute("href"), location).href),
    sources: all("[src]").map((element) => element.src),
  };
}

// The colour of each element's words and of what lies behind them, in each theme. Each pair is given once.
function colourPairs(root, lettered) {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const mixed = new Map();
  function mix(...layers) {
    if (!mixed.has(`${layers}`)) {
      for (const colour of layers) (pixel.fillStyle = colour), pixel.fillRect(0, 0, 1, 1);
      const channels = [...pixel.getImageData(0, 0, 1, 1).data.slice(0, 3)];
      mixed.set(`${layers}`, `#${channels.map((value) => value.toString(16).padStart(2, "0")).join("")}`);
    }
    return mixed.get(`${layers}`);
  }

  // Null where there is a picture behind, of which nothing can be said.
  function behind(element, known) {
    if (!element) return "#ffffff";
    if (!known.has(element)) {
      const painter = element === root ? (root.slideBackgroundElement ?? root) : element;
      const { backgroundColor, backgroundImage } = getComputedStyle(painter);
      const picture = backgroundImage !== "none" || element.matches("[data-background-image], [data-background-video], [data-background-iframe]");
      const further = picture ? null : behind(element.parentElement, known);
      known.set(element, further && mix(further, backgroundColor));
    }
    return known.get(element);
  }

  // A label in a figure may lie on a shape, such as a heat map's cell. A page's figures are those of its slides.
  const labels = [...lettered.keys()].filter((element) => element.closest("svg"));
  if (root === document.body) labels.forEach((label) => lettered.delete(label));
  function shapesUnder(label) {
    const { x, y, width, height } = label.getBoundingClientRect();
    return document.elementsFromPoint(x + width / 2, y + height / 2).filter((each) => each.matches("path, rect, circle, ellipse, polygon, image")).reverse();
  }
  const shapes = new Map(labels.filter((label) => lettered.has(label)).map((label) => [label, shapesUnder(label)]));
  function painted(ground, shape) {
    const { fill, fillOpacity, opacity } = getComputedStyle(shape);
    if (!ground || shape.matches("image") || fill.startsWith("url")) return null;
    return fill === "none" ? ground : mix(ground, `color-mix(in srgb, ${fill} ${100 * fillOpacity * opacity}%, transparent)`);
  }

  const pairs = new Map();
  for (const switched of [false, true]) {
    if (switched) switchTheme(); // and left so, as the next slide may start from either
    const theme = getComputedStyle(document.documentElement).getPropertyValue("--theme").trim();
    const known = new Map();
    for (const [element, text] of lettered) {
      const { color, fill, fontSize } = getComputedStyle(element);
      const ground = (shapes.get(element) ?? []).reduce(painted, behind(element, known));
      const colour = element instanceof SVGElement ? fill : color;
      if (!ground || colour === "rgba(0, 0, 0, 0)") continue; // \phantom is clear on purpose
      const pair = { theme, ground, colour: mix(ground, colour), large: root !== document.body || parseFloat(fontSize) >= 24 };
      const key = JSON.stringify(pair);
      if (!pairs.has(key)) pairs.set(key, { ...pair, text });
    }
  }
  return [...pairs.values()];
}

// Once for each of its tabs.
async function measureSlide(slide) {
  const views = [await measure(slide)];
  for (const tab of slide.querySelectorAll(".panel-tabset [role=tab][aria-selected=false]")) {
    tab.click();
    views.push(await measure(slide));
  }
  return views;
}

function slideOutline(slide) {
  const title = slide.querySelector("h1, h2")?.cloneNode(true);
  title?.querySelectorAll(".katex-mathml").forEach((copy) => copy.remove());
  return { title: title?.textContent ?? "", widgets: !!slide.querySelector("[data-live], [data-demo]") };
}

// What a narrow window cuts off a page, other than in a box that says it scrolls.
async function measureNarrow() {
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done))); // page.js has seen the new width
  const main = document.querySelector("main");
  const width = document.documentElement.clientWidth;
  const parts = "*:not(svg *, .katex *, .scrolls, .scrolls *, .visually-hidden, .visually-hidden *, input, textarea)";
  const cut = [];
  for (const part of main?.querySelectorAll(parts) ?? []) {
    const { right, width: own } = part.getBoundingClientRect();
    if (own <= 1) continue;
    const clipped = part instanceof HTMLElement && getComputedStyle(part).overflowX !== "visible";
    const hidden = Math.max(right - width, clipped ? part.scrollWidth - part.clientWidth : 0);
    if (hidden <= 0 || cut.some(({ element }) => element.contains(part))) continue;
    const what = part.querySelector("annotation")?.textContent || part.getAttribute("aria-label") || part.alt || part.textContent.trim();
    cut.push({ element: part, what: what || `<${part.localName}>`, hidden });
  }
  return { cut: cut.map(({ what, hidden }) => ({ what, hidden })), sideways: document.documentElement.scrollWidth - width };
}

// Nothing is asked of a figure's points, which are half of a deck's elements and most of the work of drawing it.
for (const point of document.querySelectorAll('.plot :not([transform*="scale("]) > use')) point.remove();
