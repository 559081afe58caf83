// What every deck and page loads.
import "./download.js";

export const loaded = import(document.querySelector(".reveal") ? "./deck.js" : "./page.js");
if (document.querySelector("[data-live], [data-edit], [data-demo], .exercise")) import("./interactive.js");
if (document.querySelector("form.student-id")) import("./homework.js");
if (document.querySelector("button.new-numbers")) import("./practice.js");
