// Quarto's chalkboard, with one drawing for each slide that outlasts fragments, a resized window and the browser itself.
deckReady.then(() => {
  const chalkboard = Reveal.getPlugin("RevealChalkboard");
  const options = Reveal.getConfig().chalkboard;
  if (!chalkboard || Reveal.isPrintView()) return;
  if (isPreview) {
    // What is drawn here would never reach the projector.
    for (const keyCode of [66, 67, 68, 8, 46]) Reveal.addKeyBinding(keyCode, () => {});
    return document.querySelector(".slide-chalkboard-buttons").remove();
  }

  // The plugin binds resetAll(force) itself, so the key event counts as `force` and skips the confirmation.
  const { resetAll: resetKey = { keyCode: 8, key: "BACKSPACE", description: "Reset all drawings" } } = options.keyBindings ?? {};
  if (resetKey) Reveal.addKeyBinding(resetKey, () => chalkboard.resetAll());

  // Each shows on both themes. `transition` is how long after a new slide the board shuts again.
  const PENS = ["#f5365c", "#1e90ff", "#16a34a", "#e07400", "#b45cf0", "#0d9ba8", "#808890"];
  const boardmarkers = options.boardmarkers ?? PENS.map((color) => ({ color, cursor: "crosshair" }));
  chalkboard.configure({ boardmarkers, transition: 1 });
  for (const button of document.querySelectorAll("#notescanvas [data-color]")) {
    button.style.color = boardmarkers[button.dataset.color].color;
  }
  if (options.src) return; // prepared drawings, which may differ from fragment to fragment

  // The plugin adds to these two as the pen moves, on the slide or on the board.
  let surfaces = JSON.parse(chalkboard.getData());
  const kept = new WeakSet(); // the events that the store has been given
  const slideAt = ({ h, v }) => Reveal.getSlide(h, v);

  // The plugin's message for a new audience. It also scales the canvas to the slide, as it otherwise does only on a resize.
  // The plugin files a drawing under its fragment too, so this slide's is moved to the one that shows.
  function show() {
    for (const surface of surfaces) surface.data = surface.data.filter(({ events }) => events.length);
    for (const drawing of surfaces.flatMap(({ data }) => data)) {
      if (slideAt(drawing.slide) === Reveal.getCurrentSlide()) drawing.slide = Reveal.getIndices();
    }
    const content = { sender: "chalkboard-plugin", type: "init", storage: surfaces, timestamp: 0, mode: 0, board: 0 };
    document.dispatchEvent(Object.defineProperty(new Event("received"), "content", { value: content }));
  }

  function restore(strokes) {
    for (const { slide, surface, events } of strokes.reverse()) {
      const { data } = surfaces[surface];
      const { h, v = 0 } = Reveal.getIndices(slide);
      const drawing = data.find((each) => slideAt(each.slide) === slide) ?? data[data.push({ slide: { h, v }, events: [], duration: 1 }) - 1];
      drawing.events = [...events, ...drawing.events];
      for (const event of events) kept.add(Object.assign(event, { time: -1 })); // before anything that is drawn today
    }
    if (strokes.length) show();
  }

  // If the browser has no room, or stores nothing, say so at once, and again before the tab closes.
  const notice = Object.assign(document.createElement("div"), { className: "drawings-not-kept", role: "alert" });
  addEventListener("beforeunload", (event) => notice.isConnected && event.preventDefault());

  async function keep() {
    const isNew = (event) => !kept.has(event) && !["open", "close"].includes(event.type);
    const strokes = surfaces
      .flatMap(({ data }, surface) => data.map(({ slide, events }) => ({ slide: slideAt(slide), surface, events: events.filter(isNew) })))
      .filter(({ events }) => events.length);
    const events = strokes.flatMap((stroke) => stroke.events);
    if (!events.length) return;
    for (const event of events) kept.add(event);
    try {
      await drawingStore.add(strokes);
      notice.remove();
    } catch {
      for (const event of events) kept.delete(event);
      document.body.append(notice);
    }
  }

  show();
  drawingStore.read().then(restore, () => {});
  for (const type of ["slidechanged", "fragmentshown", "fragmenthidden"]) Reveal.on(type, show);
  for (const type of ["pointerup", "pointercancel", "keyup", "pagehide"]) addEventListener(type, keep);
  // Backspace, once confirmed, has the plugin begin again.
  document.addEventListener("broadcast", ({ content }) => {
    if (content.type !== "init") return;
    surfaces = content.storage;
    notice.remove();
    drawingStore.clear().catch(() => {});
  });
});
