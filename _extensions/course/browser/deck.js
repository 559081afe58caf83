// A deck's buttons.
import { html } from "./elements.js";
import { themeButton } from "./theme-button.js";
import { word } from "./words.js";

await deckReady;

// Quarto's buttons are bare icons, with no names for a screen reader.
document.querySelector(".slide-menu-button a")?.setAttribute("aria-label", word("List of slides"));
for (const panel of document.querySelectorAll(".slide-menu-panel")) panel.tabIndex = 0;

if (!isPreview) document.body.append(phoneBar());
Reveal.getRevealElement().append(themeButton());

// On a phone the slide is too small to read or to press, so this stands outside it. deck.css decides when it shows.
function phoneBar() {
  const page = `../lectures/${location.pathname.split("/").pop()}`;
  const read = html("a", { class: "read" }, word("Read"));
  const turn = (name, label, arrow) => html("button", { class: name, "aria-label": label, onclick: () => Reveal[name]() }, arrow);

  function follow() {
    const soFar = Reveal.getSlides().slice(0, Reveal.getSlides().indexOf(Reveal.getCurrentSlide()) + 1);
    const passage = soFar.findLast((slide) => slide.matches("[id]:not(#cover, #TOC, .slide-only)"));
    read.href = passage ? `${page}#${passage.id}` : page;
  }
  Reveal.on("slidechanged", follow);
  follow();
  const home = html("a", { class: "home", href: "../index.html" }, word("Home"));
  return html("nav", { class: "phone-bar" }, turn("prev", word("Previous"), "‹"), home, read, turn("next", word("Next"), "›"));
}
