// Added to pages by `course preview`: reload once the server has seen a save, and keep the author's place.
(async (version) => {
  const key = `place ${location.pathname}`;
  const place = JSON.parse(sessionStorage.getItem(key));
  if (place && window.Reveal) {
    sessionStorage.removeItem(key);
    if (!Reveal.isReady()) await new Promise((ready) => Reveal.on("ready", ready));
    // A slide's id comes from its heading, so one whose heading was edited is found by its position.
    const slides = Reveal.getSlides();
    const slide = slides.find(({ id }) => id && id === place.id) ?? slides[Math.min(place.position, slides.length - 1)];
    const { h, v } = Reveal.getIndices(slide);
    Reveal.slide(h, v ?? 0, place.fragment);
  }
  // The first question also tells the server that it is free to work ahead.
  if (document.readyState !== "complete") await new Promise((loaded) => addEventListener("load", loaded));
  for (;;) {
    try {
      if ((await (await fetch(`/version?${version}`)).text()) !== version) break;
    } catch {
      await new Promise((retry) => setTimeout(retry, 1000));
    }
  }
  // The old page stays in use while the new one is made, so its place is taken as it goes.
  addEventListener("pagehide", () => {
    const slide = window.Reveal?.getCurrentSlide();
    if (!slide) return;
    const position = Reveal.getSlides().indexOf(slide);
    sessionStorage.setItem(key, JSON.stringify({ id: slide.id, position, fragment: Reveal.getIndices().f }));
  });
  location.reload();
})(document.currentScript.dataset.version);
