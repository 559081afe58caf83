// Keys and links that Reveal and Quarto lack, or get wrong in a deck with sections.
deckReady.then(() => {
  const bind = (keyCode, key, description, action) => Reveal.addKeyBinding({ keyCode, key, description }, action);
  const goTo = (slide) => {
    const { h, v } = Reveal.getIndices(slide);
    Reveal.slide(h, v ?? 0);
  };
  bind(84, "T", "Light or dark", switchTheme);
  bind(36, "Home", "First slide", () => goTo(Reveal.getSlides()[0]));
  bind(35, "End", "Last slide", () => goTo(Reveal.getSlides().at(-1)));

  // Quarto gives a link written as (#/name) a second slash, with which it leads to the first slide.
  for (const link of document.querySelectorAll('a[href^="#//"]')) link.hash = link.hash.slice(2);
});
