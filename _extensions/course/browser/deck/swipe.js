// Only one finger, on a deck that is not zoomed in, turns the slide. Reveal takes each finger of a pinch for a swipe.
deckReady.then(() => {
  if (!Reveal.getConfig().touch || !navigator.maxTouchPoints) return;
  Reveal.configure({ touch: false });
  const deck = Reveal.getRevealElement();
  const isZoomed = () => visualViewport.scale > 1.02;
  let start;

  addEventListener("touchstart", ({ touches, target }) => {
    const free = deck.contains(target) && !target.closest("[data-prevent-swipe], video, audio");
    start = touches.length === 1 && free && !isZoomed() ? touches[0] : undefined;
  }, { capture: true });
  addEventListener("touchend", ({ changedTouches: [end] }) => {
    if (!start || isZoomed() || Reveal.isScrollView()) return;
    const [across, down] = [end.clientX - start.clientX, end.clientY - start.clientY];
    if (Math.abs(across) > Math.max(40, Math.abs(down))) across < 0 ? Reveal.next() : Reveal.prev();
  });
  visualViewport.addEventListener("resize", () => deck.classList.toggle("zoomed", isZoomed()));
});
