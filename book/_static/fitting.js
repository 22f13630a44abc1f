// Fit what is wider than the page: shrink a formula, and say that a table has more columns.
document.addEventListener("DOMContentLoaded", () => {
  // Call `fit` now, and whenever the box or its content changes size, as when a fold opens.
  const keep = (box, content, fit) => {
    const observer = new ResizeObserver(() => requestAnimationFrame(fit));
    for (const element of [box, content]) observer.observe(element);
    document.fonts.addEventListener("loadingdone", fit);
  };

  for (const box of document.querySelectorAll("article div.math")) {
    keep(box, box.parentElement, () => {
      box.style.fontSize = "";
      for (let size = 95; size >= 60 && box.scrollWidth > box.clientWidth; size -= 5) {
        box.style.fontSize = `${size}%`;
      }
    });
  }

  for (const table of document.querySelectorAll("article table.table")) {
    const box = table.parentElement;
    const cue = Object.assign(document.createElement("p"), {
      className: "table-cue", hidden: true, textContent: "Scroll sideways for more columns ⟷",
    });
    box.before(cue);
    keep(box, table, () => {
      box.classList.remove("scrolls");
      cue.hidden = !box.classList.toggle("scrolls", box.scrollWidth > box.clientWidth + 1);
    });
  }
});
