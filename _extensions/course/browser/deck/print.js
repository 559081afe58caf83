// Print one slide a page from the browser's own Print, as Reveal does only after E has reloaded the deck.
deckReady.then(async () => {
  const root = document.documentElement;

  // A page shows one tab of a tabset, so each of the others gets a copy of it.
  const otherTabs = (page) =>
    [...page.querySelectorAll("[role=tab][aria-selected=false]")].reverse().map(({ id }) => {
      const copy = page.cloneNode(true);
      const chosen = copy.querySelector(`#${CSS.escape(id)}`);
      for (const tab of chosen.closest("[role=tablist]").querySelectorAll("[role=tab]")) {
        tab.setAttribute("aria-selected", tab === chosen);
        copy.querySelector(`[id="${tab.hash.slice(1)}"]`).hidden = tab !== chosen;
      }
      page.after(copy);
      fitSlide(copy.querySelector("section"));
      return copy;
    });

  // Paper does not scroll, so each further screenful of a slide, or of a box on it, gets a copy of the page.
  function otherScreenfuls(page) {
    const OVERLAP = 90; // pixels, so that a line that is cut on one page is whole on the next
    const stops = (whole, seen) => {
      const step = Math.max(seen - OVERLAP, seen / 2);
      return Array.from({ length: seen && whole > seen + 4 ? Math.ceil((whole - seen) / step) + 1 : 1 }, (_, n) => n * step);
    };
    const views = [...page.querySelectorAll("*")].flatMap((box, index) => {
      if (!box.matches("pre code") && !/auto|scroll/.test(getComputedStyle(box).overflow)) return [];
      const across = stops(box.scrollWidth, box.clientWidth);
      return stops(box.scrollHeight, box.clientHeight).flatMap((top) => across.map((left) => ({ index, top, left }))).slice(1);
    });
    return views.reverse().map(({ index, top, left }) => {
      const copy = page.cloneNode(true);
      page.after(copy);
      const [slide, box] = [copy.querySelector("section"), copy.querySelectorAll("*")[index]];
      if (slide.matches(".scrollable")) slide.scrollTop = box.getBoundingClientRect().top - slide.getBoundingClientRect().top;
      box.scrollTo({ top, left, behavior: "instant" });
      return copy;
    });
  }

  // Gives each page its footer and logo, and returns the further pages that it adds.
  function complete(pages) {
    for (const page of pages) {
      const slide = page.querySelector("section");
      const usual = slide.matches(".cover, [data-footer=false]") ? null : document.querySelector(".reveal > .footer-default");
      const footer = slide.querySelector(".footer") ?? usual;
      const tone = slide.className.match(/has-(dark|light)-background/)?.[1];
      for (const part of [footer, document.querySelector(".reveal > .slide-logo")].filter(Boolean)) {
        const copy = page.appendChild(part.cloneNode(true));
        copy.className = `${part === footer ? "footer" : "slide-logo"} ${tone ? `on-${tone}` : ""}`;
        copy.style.display = "";
      }
    }
    const tabs = pages.flatMap(otherTabs);
    return [...tabs, ...[...pages, ...tabs].flatMap(otherScreenfuls)];
  }

  if (Reveal.isPrintView()) return Reveal.on("pdf-ready", () => complete([...document.querySelectorAll(".pdf-page")]));
  if (isPreview) return;

  const { width, height } = Reveal.getComputedSlideSize();
  const sheet = document.createElement("style");
  sheet.textContent = `@page { size: ${width}px ${height}px; margin: 0; }
    .reveal .pdf-page, .reveal .pdf-page > section { left: 0; width: ${width}px; height: ${height}px; }`;
  let undo = [];

  addEventListener("beforeprint", () => {
    if (undo.length) return;
    root.classList.add("reveal-print", "print-pdf");
    document.head.append(sheet);
    const pages = Reveal.getSlides().map((slide, index) => {
      const page = Object.assign(document.createElement("div"), { className: "pdf-page" });
      const number = Object.assign(document.createElement("div"), { className: "slide-number slide-number-pdf", textContent: index + 1 });
      slide.replaceWith(page);
      page.append(slide.slideBackgroundElement.cloneNode(true), slide, number);
      undo.push(() => page.replaceWith(slide));
      return page;
    });
    for (const page of pages) suitBoxes(page), fitSlide(page.querySelector("section"));
    undo.push(...complete(pages).map((copy) => () => copy.remove()));
  });
  addEventListener("afterprint", () => {
    for (const step of undo.splice(0)) step();
    sheet.remove();
    root.classList.remove("reveal-print", "print-pdf");
    Reveal.layout();
  });

  // Printing waits for nothing, so once the first slide is up, fetch the pictures and fonts of the others.
  await document.fonts.ready;
  for (const image of document.querySelectorAll(".slides img[data-src]")) {
    image.src = image.dataset.src;
    delete image.dataset.src;
  }
  for (const image of document.querySelectorAll(".slides img[data-lazy-loaded]")) delete image.dataset.lazyLoaded;
  for (const slide of Reveal.getSlides().filter((each) => each.dataset.backgroundImage)) Reveal.loadSlide(slide);
  root.classList.add("all-laid-out");
  root.getBoundingClientRect();
  root.classList.remove("all-laid-out");
});
