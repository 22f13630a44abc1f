// Bring to life each player on the page that is not yet running. Symbols are only ever set as text.
document.querySelectorAll(".dfst-player:not([data-ready])").forEach((player) => {
  player.dataset.ready = "yes";
  const { start, runs } = JSON.parse(player.dataset.runs);
  const offsets = { U: [-1, 0], D: [1, 0], L: [0, -1], R: [0, 1], S: [0, 0] };
  const words = { U: "up", D: "down", L: "left", R: "right", S: "stay" };
  const slider = player.querySelector("input");
  const button = (name) => player.querySelector(`button[name=${name}]`);
  const last = Number(slider.max);
  const panels = [...player.querySelectorAll("figure")].map((figure, index) => {
    const { read, write, move, ending } = runs[index];
    return {
      read: [...read], write: [...write], move, ending,
      rows: figure.querySelector("table").rows, note: figure.querySelector("p"),
      view: figure.querySelector(".scroll"),
      step: 0, y: start[0], x: start[1],
    };
  });
  const differs = (panel, step) =>
    panel.write[step] !== panels[0].write[step] || panel.move[step] !== panels[0].move[step];
  for (const panel of panels) panel.departs = panel.read.findIndex((_, step) => differs(panel, step));

  // Scroll a wide grid sideways, if need be, so that the head and the cells beside it show.
  function follow(view, cell) {
    const frame = view.getBoundingClientRect(), head = cell.getBoundingClientRect();
    const margin = 2 * head.width;
    view.scrollLeft += Math.min(head.left - margin - frame.left, 0) + Math.max(head.right + margin - frame.right, 0);
  }

  function seek(panel, wanted) {
    const target = Math.min(wanted, panel.move.length);
    const cell = () => panel.rows[panel.y].cells[panel.x];
    const put = (symbol) => { cell().textContent = symbol === "λ" ? "" : symbol; };
    const walk = (sign) => {
      const [dy, dx] = offsets[panel.move[panel.step]];
      panel.y += sign * dy;
      panel.x += sign * dx;
    };
    cell().classList.remove("head");
    while (panel.step < target) { put(panel.write[panel.step]); walk(1); panel.step += 1; }
    while (panel.step > target) { panel.step -= 1; walk(-1); put(panel.read[panel.step]); }
    cell().classList.add("head");
    follow(panel.view, cell());
    const done = target - 1;
    const departed = panel.departs >= 0 && done >= panel.departs;
    let note = done < 0 ? "ready"
      : `read ${panel.read[done]}, write ${panel.write[done]}, ${words[panel.move[done]]}`;
    if (target === panel.move.length) note += ` (${panel.ending})`;
    if (departed) note += `; differs since step ${panel.departs + 1}`;
    panel.note.textContent = note;
    panel.note.classList.toggle("differs", departed);
  }

  let timer = null;
  function pause() {
    clearInterval(timer);
    timer = null;
    button("play").textContent = "Play";
  }
  function show(step) {
    slider.value = step;
    panels.forEach((panel) => seek(panel, slider.valueAsNumber));
    player.querySelector("output").textContent = `${slider.value} / ${last}`;
    if (slider.valueAsNumber === last) pause();
  }
  button("play").onclick = () => {
    if (timer) return pause();
    if (slider.valueAsNumber === last) show(0);
    button("play").textContent = "Pause";
    const delay = Math.min(Math.max(20000 / last, 15), 250); // about twenty seconds a run
    timer = setInterval(() => show(slider.valueAsNumber + 1), delay);
  };
  button("back").onclick = () => { pause(); show(slider.valueAsNumber - 1); };
  button("step").onclick = () => { pause(); show(slider.valueAsNumber + 1); };
  slider.oninput = () => { pause(); show(slider.valueAsNumber); };
  show(0);
});
