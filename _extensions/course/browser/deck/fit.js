// When a slide holds too much, its pictures and listings shrink.
function fitSlide(slide) {
  const PICTURES = ":is(img, video, svg.plot, .cell-output-display svg[viewBox]):not(svg *, .katex *)";
  const KEPT = ".nostretch, .absolute, .r-stretch, .scrollable, .cover-figure, aside, [data-live], [data-demo]";
  const LISTINGS = "pre:not(aside *, [data-live] *, .mermaid-js)";

  function overflows(allowance = 0) {
    const frame = slide.getBoundingClientRect();
    const scale = frame.height / slide.offsetHeight;
    const footnotes = slide.querySelector(":scope > aside:not(.notes)")?.getBoundingClientRect();
    const floor = footnotes?.top ?? frame.bottom - (parseFloat(getComputedStyle(slide).paddingBottom) - allowance) * scale;
    const inFlow = [...slide.children].filter((child) => getComputedStyle(child).position !== "absolute");
    return inFlow.some((child) => child.getBoundingClientRect().bottom > floor + 0.5);
  }

  // Give a CSS variable the largest value at which the slide fits. If none will do, `course check` says so.
  function squeeze(name, least, most) {
    if (!overflows(4)) return;
    for (let step = 0; step < 8; step++) {
      const middle = (least + most) / 2;
      slide.style.setProperty(name, middle);
      overflows() ? (most = middle) : (least = middle);
    }
    slide.style.setProperty(name, least);
  }

  const scrolled = [...slide.querySelectorAll("pre code")].map((listing) => [listing, listing.scrollTop]);
  for (const name of ["--title-scale", "--picture-height", "--listing-size", "--listing-height"]) slide.style.removeProperty(name);
  if (!slide.offsetHeight || slide.matches(".scrollable")) return;
  if (slide.matches(".cover")) squeeze("--title-scale", 0.45, 1);
  // Mermaid's letters are 16 px high, which suits a page.
  for (const diagram of slide.querySelectorAll("svg.mermaid-js[viewBox]:not([data-fig-width] *, [data-fig-height] *)")) {
    diagram.style.cssText = `display: block; margin: auto; width: ${1.7 * diagram.viewBox.baseVal.width}px; max-width: 100%; height: auto`;
  }
  if (!overflows(4)) return;
  const pictures = [...slide.querySelectorAll(PICTURES)].filter((picture) => !picture.closest(KEPT));
  for (const picture of pictures) {
    const { width, height } = picture.getBoundingClientRect();
    if (!height || (picture.matches("img") && (picture.hasAttribute("height") || picture.style.height))) continue;
    picture.style.maxWidth = `min(100%, var(--picture-height, 9999) * ${width / height}px)`;
  }
  if (pictures.length) squeeze("--picture-height", 160, slide.offsetHeight);
  if (slide.querySelector(LISTINGS)) {
    squeeze("--listing-size", 18, 24);
    squeeze("--listing-height", 160, slide.offsetHeight);
  }
  for (const [listing, top] of scrolled) listing.scrollTop = top;
}

deckReady.then(() => {
  // In print view every slide shows, so only those that hold what has changed are fitted again.
  function adapt(changed) {
    const shown = Reveal.isPrintView() ? Reveal.getSlides() : [Reveal.getCurrentSlide()];
    for (const slide of shown) if (!changed || slide.contains(changed)) suitBoxes(slide), fitSlide(slide);
  }
  for (const type of ["slidechanged", "pdf-ready"]) Reveal.on(type, () => adapt());
  for (const type of ["load", "loadedmetadata", "tabby"]) {
    document.addEventListener(type, ({ target }) => adapt(target.localName === "link" ? null : target), { capture: true });
  }
  document.fonts.addEventListener("loadingdone", () => adapt());
  addEventListener("themechange", () => suitBoxes(Reveal.getCurrentSlide()));
  for (const diagram of document.querySelectorAll(".cell-output-display:has(.mermaid-js)")) {
    new MutationObserver(() => adapt(diagram)).observe(diagram, { childList: true, subtree: true });
  }
  adapt();
});

// deck.css could read each cell's alignment from its style, but would then do so at every move of a demonstration.
for (const cell of document.querySelectorAll(".slides :is(th, td)[style]")) {
  if (cell.style.textAlign) cell.classList.add(`flush-${cell.style.textAlign}`);
}
