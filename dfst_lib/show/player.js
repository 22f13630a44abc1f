// Make `player` replay `runs`, one in each of its figures. Symbols are only ever set as text.
//
// The grid has `size` rows and columns, and the rows of `input` lie on it from `start`. A run has, for
// each step, the index in `symbols` of what it reads and writes, and in UDLRS of its move. The blank is
// symbol 0. A figure's table may be smaller than the grid; it then shows the part around the head.
function dfstPlayer(player, { symbols, input, size, start, runs }, onShow = () => {}) {
  const [height, width] = size;
  const offsets = [-width, width, -1, 1, 0], words = ["up", "down", "left", "right", "stay"];
  const slider = player.querySelector("input");
  const button = (name) => player.querySelector(`button[name=${name}]`);
  const last = Math.max(...runs.map((run) => run.move.length));
  const panels = [...player.querySelectorAll("figure")].map((figure, index) => {
    const run = runs[index], head = start[0] * width + start[1], cells = new Uint8Array(height * width);
    input.forEach((row, y) => cells.set([...row].map((s) => symbols.indexOf(s)), head + y * width));
    const differs = (write, step) => write !== runs[0].write[step] || run.move[step] !== runs[0].move[step];
    return {
      ...run, cells, head, step: 0, top: 0, left: 0,
      departs: index ? run.write.findIndex(differs) : -1,
      rows: [...figure.querySelector("table").rows].map((row) => [...row.cells]),
      note: figure.querySelector("p"), view: figure.querySelector(".scroll"),
    };
  });

  function seek(panel, target) {
    const { cells, read, write, move } = panel;
    let { head, step } = panel;
    for (; step < target; step++) { cells[head] = write[step]; head += offsets[move[step]]; }
    for (; step > target; step--) { head -= offsets[move[step - 1]]; cells[head] = read[step - 1]; }
    Object.assign(panel, { head, step });
  }

  // Where a window of `shown` cells out of `all` begins. It moves only if `place` nears its edge.
  function slide(first, shown, all, place) {
    if (place >= first + 2 && place < first + shown - 2) return first;
    return Math.max(0, Math.min(place - (shown >> 1), all - shown));
  }

  // Scroll a large grid, if need be, so that the head and the cells beside it show.
  function follow(view, cell) {
    const frame = view.getBoundingClientRect(), head = cell.getBoundingClientRect();
    const margin = 2 * head.width;
    const past = (low, high) =>
      Math.min(head[low] - margin - frame[low], 0) + Math.max(head[high] + margin - frame[high], 0);
    view.scrollBy({ left: past("left", "right"), top: past("top", "bottom"), behavior: "instant" });
  }

  function paint(panel) {
    const { rows, cells } = panel, y = Math.floor(panel.head / width), x = panel.head % width;
    const top = (panel.top = slide(panel.top, rows.length, height, y));
    const left = (panel.left = slide(panel.left, rows[0].length, width, x));
    rows.forEach((row, down) => row.forEach((cell, across) => {
      const symbol = cells[(top + down) * width + left + across], text = symbol ? symbols[symbol] : "";
      if (cell.textContent !== text) cell.textContent = text;
    }));
    panel.view.querySelector(".head")?.classList.remove("head");
    rows[y - top][x - left].classList.add("head");
    follow(panel.view, rows[y - top][x - left]);
  }

  function describe({ read, write, move, step, ending, departs, note }) {
    const done = step - 1, departed = departs >= 0 && done >= departs;
    let text = done < 0 ? "ready"
      : `read ${symbols[read[done]]}, write ${symbols[write[done]]}, ${words[move[done]]}`;
    if (step === move.length) text += ` (${ending})`;
    if (departed) text += `; differs since step ${(departs + 1).toLocaleString("en")}`;
    note.textContent = text;
    note.classList.toggle("differs", departed);
  }

  let timer = null;
  function pause() {
    clearInterval(timer);
    timer = null;
    button("play").textContent = "Play";
  }
  function show(wanted) {
    slider.value = wanted;
    const step = slider.valueAsNumber;
    for (const panel of panels) {
      seek(panel, Math.min(step, panel.move.length));
      paint(panel);
      describe(panel);
    }
    player.querySelector("output").textContent = `${step.toLocaleString("en")} / ${last.toLocaleString("en")}`;
    if (step === last) pause();
    onShow(step);
  }
  function play() {
    if (slider.valueAsNumber === last) show(0);
    button("play").textContent = "Pause";
    // About twenty seconds a run. A long one takes several steps a frame.
    const delay = Math.min(Math.max(20000 / last, 20), 250), stride = Math.ceil(last / 1000);
    timer = setInterval(() => show(slider.valueAsNumber + stride), delay);
  }
  button("play").onclick = () => (timer ? pause() : play());
  button("back").onclick = () => { pause(); show(slider.valueAsNumber - 1); };
  button("step").onclick = () => { pause(); show(slider.valueAsNumber + 1); };
  slider.oninput = () => { pause(); show(slider.valueAsNumber); };
  slider.max = last;
  show(0);
  return { show, play, pause };
}

// Start each player that Python wrote, and that is not yet running. Its runs come as strings.
document.querySelectorAll(".dfst-player[data-runs]:not([data-ready])").forEach((player) => {
  player.dataset.ready = "yes";
  const data = JSON.parse(player.dataset.runs), symbols = [...data.symbols];
  const indices = (text, names = symbols) => Uint8Array.from(text, (name) => names.indexOf(name));
  const runs = data.runs.map(({ read, write, move, ending }) => (
    { read: indices(read), write: indices(write), move: indices(move, "UDLRS"), ending }
  ));
  dfstPlayer(player, { ...data, symbols, runs });
});
