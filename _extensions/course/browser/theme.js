// Light or dark. Not a module: it has to run before the first paint.
{
  const root = document.documentElement;
  // Only a choice that differs from the course's theme is kept, so a change to that reaches everyone.
  const KEY = "course-other-theme";
  const apply = (theme) => {
    theme ? (root.dataset.theme = theme) : delete root.dataset.theme;
    dispatchEvent(new Event("themechange"));
  };

  window.switchTheme = () => {
    const style = getComputedStyle(root);
    const next = style.getPropertyValue("--theme").trim() === "dark" ? "light" : "dark";
    const choice = next === style.getPropertyValue("--course-theme").trim() ? "" : next;
    apply(choice);
    localStorage.setItem(KEY, choice);
  };
  // Speaker view's previews, and other tabs, follow along.
  addEventListener("storage", (event) => event.key === KEY && apply(event.newValue));
  apply(localStorage.getItem(KEY));
}

// A box that its author has painted, such as a highlighted cell of a table, takes the colours that show on it.
function suitBoxes(part) {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const isDark = (colour) => {
    pixel.reset();
    pixel.fillStyle = colour;
    pixel.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = pixel.getImageData(0, 0, 1, 1).data;
    return alpha > 200 ? 0.299 * red + 0.587 * green + 0.114 * blue < 128 : null;
  };
  for (const box of part.querySelectorAll(":not(svg *, .math *, pre *, [data-demo] *, img, button, input, progress)")) {
    const style = getComputedStyle(box);
    const dark = style.backgroundColor === "rgba(0, 0, 0, 0)" ? null : isDark(style.backgroundColor);
    if (dark !== null && dark !== isDark(style.getPropertyValue("--paper"))) box.classList.add(dark ? "on-dark" : "on-light");
  }
}
