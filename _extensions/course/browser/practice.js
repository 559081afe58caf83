// "New numbers" shows the next variant of a practice question. The build rendered them all.

for (const button of document.querySelectorAll("button.new-numbers")) {
  const variants = [...(button.closest(".practice")?.querySelectorAll(".variant") ?? [])];
  button.addEventListener("click", () => {
    const index = variants.findIndex((variant) => variant.classList.contains("selected"));
    variants[index].classList.remove("selected");
    variants[(index + 1) % variants.length].classList.add("selected");
    dispatchEvent(new Event("resize")); // lays out the formulas that have just become visible
  });
}
