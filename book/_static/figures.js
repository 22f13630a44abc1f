// On a phone a figure's text is too small to read. A button shows it larger, to scroll through.
document.addEventListener("DOMContentLoaded", () => {
  for (const image of document.querySelectorAll("article .cell_output img")) {
    const view = Object.assign(document.createElement("div"), { className: "figure-view" });
    const button = Object.assign(document.createElement("button"), {
      className: "figure-size", textContent: "Enlarge", type: "button",
    });
    image.replaceWith(view);
    view.append(image);
    view.after(button);
    button.onclick = image.onclick = () => {
      button.textContent = view.classList.toggle("enlarged") ? "Fit to the page" : "Enlarge";
    };
  }
});
