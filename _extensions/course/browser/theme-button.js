import { html } from "./elements.js";
import { word } from "./words.js";

export function themeButton() {
  const label = word("Switch between light and dark");
  return html("button", {
    class: "theme-button",
    title: label,
    "aria-label": label,
    onclick(event) {
      switchTheme();
      if (event.detail) this.blur(); // after a mouse click, Space should turn the slide again
    },
  });
}
