// The form around a network's run. What the reader types is only ever set as text.
const dfstNetworks = {}; // each network's script adds itself

(() => {
  const FOLDER = document.currentScript.src;
  const WINDOW = { rows: 16, columns: 60 }; // of a larger grid, the player shows this much
  const WATCHABLE = 1000; // steps; a longer run opens at its end, and does not play by itself
  const count = (number) => number.toLocaleString("en");
  const floats = (text) => new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);

  const loaded = {};
  function load(name) {
    return (loaded[name] ??= new Promise((onload, onerror) => {
      const src = new URL(`${name}.js`, FOLDER);
      document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
    }).then(() => {
      const task = dfstNetworks[name];
      return { ...task, matrices: floats(task.matrices), h0: floats(task.h0), typical: floats(task.typical) };
    }, () => {
      delete loaded[name]; // so that the next run tries again
      return null;
    }));
  }

  const digitsOf = (task) => (task.base === 2 ? "0 and 1" : `0 to ${task.base - 1}`);
  const isDigit = (task, symbol) => symbol >= "0" && symbol <= String(task.base - 1);

  // Why `number` is no operand, or "" if it is one.
  function problemWith(number, task) {
    const stray = [...number.slice(0, task.limit + 1)].find((symbol) => !isDigit(task, symbol));
    if (!number) return "Type a number.";
    if (stray) return `“${stray}” is not a digit here; use only ${digitsOf(task)}.`;
    if (number.length <= task.limit) return "";
    return `That has ${count(number.length)} digits, and the limit here is ${count(task.limit)}.`;
  }

  // The first step at which the network's action is not the expert's, or -1.
  function firstMistake(run, expert) {
    for (let step = 0; step < run.steps; step++) {
      if (run.write[step] !== expert.write[step] || run.move[step] !== expert.move[step]) return step;
    }
    return -1;
  }

  // What the network left on the grid, and whether BigInt agrees.
  function judge(task, numbers, run, mistake) {
    const steps = `${count(run.steps)} steps`;
    const departure = mistake < 0 ? "" : ` It first differs from its expert at step ${count(mistake + 1)}.`;
    if (run.ending === "stopped") return { verdict: `Stopped after ${steps}.${departure}` };
    const [a, b] = numbers.map((number) => BigInt(task.base === 2 ? `0b${number}` : number));
    const right = (task.operator === "+" ? a + b : a * b).toString(task.base);
    const left = run.ending === "halted" ? run.text(task.symbols) : "";
    const answer = /^\d+$/.test(left) ? left.replace(/^0+(?=.)/, "") : "";
    if (answer === right) {
      return { kind: "right", answer, verdict: `✓ Right, in ${steps}: JavaScript's BigInt agrees.${departure}` };
    }
    const how = answer ? "gave that answer" : run.ending === "halted" ? "left no number" : run.ending;
    const verdict = `✗ Wrong: after ${steps}, the network ${how}.${departure} JavaScript's BigInt gives ${right}.`;
    return { kind: "wrong", answer, verdict };
  }

  // Draw the hidden state before a step, and name the expert's state there.
  function showState(view, task, run, expert, mistake, step) {
    const hidden = run.agent.stateBefore(Math.min(step, run.steps), run.read), size = Math.hypot(...hidden) || 1;
    const now = Array.from(hidden, (value) => value / size), state = expert.agent.states[step];
    const named = step < expert.steps && (mistake < 0 || step <= mistake);
    const typical = named ? [...task.typical.subarray(state * task.hidden, (state + 1) * task.hidden)] : [];
    const reach = 1.05 * Math.max(...[...now, ...typical].map(Math.abs)) || 1;
    const draw = (name, values, shape) => view.querySelector(name).setAttribute(
      "d", values.map((value, unit) => `M${unit + 0.1} ${(-value / reach).toFixed(4)}${shape}`).join(""),
    );
    view.querySelector("svg").setAttribute("viewBox", `0 -1 ${task.hidden} 2`);
    draw(".now", now, "h0.8V0h-0.8z");
    draw(".typical", typical, "h0.8");
    const cosine = typical.reduce((sum, value, unit) => sum + value * now[unit], 0).toFixed(2);
    const why = mistake < 0 ? "the run is over" : "it has left the expert's run";
    view.querySelector("p").textContent =
      named ? `table state “${task.states[state]}”, cosine ${cosine}` : `no table state: ${why}`;
  }

  // Put the runs, which are by their captions, into the player.
  function replay(widget, task, text, runs, onShow) {
    const player = widget.querySelector(".dfst-player"), panels = player.querySelector(".panels");
    const edge = (side, pick) => pick(...Object.values(runs).map((run) => run.box[side]));
    const top = edge("top", Math.min), left = edge("left", Math.min);
    const size = [edge("bottom", Math.max) - top + 1, edge("right", Math.max) - left + 1];
    const rows = Math.min(size[0], WINDOW.rows), columns = Math.min(size[1], WINDOW.columns);
    const part = rows < size[0] || columns < size[1] ? `, on part of a ${size.map(count).join(" × ")} grid` : "";
    const figures = Object.keys(runs).map((caption) => {
      const figure = widget.querySelector("template").content.firstChild.cloneNode(true);
      figure.querySelector("figcaption").textContent = caption + part;
      figure.querySelector("table").innerHTML = `<tr>${"<td></td>".repeat(columns)}</tr>`.repeat(rows);
      return figure;
    });
    panels.replaceChildren(...figures, panels.querySelector(".state"));
    panels.style.cssText = `--rows: ${rows}; --columns: ${columns}; --panels: ${figures.length + 1}`;
    player.hidden = false;
    const logs = Object.values(runs).map((run) => run.log);
    return dfstPlayer(player, { symbols: task.symbols, input: [text], size, start: [-top, -left], runs: logs }, onShow);
  }

  function start(widget, number) {
    const find = (query) => widget.querySelector(query), form = find("form");
    const fields = [form.elements.a, form.elements.b], working = find(".working");
    let job = null, player = null, example = ["", ""];

    function report({ kind = "", answer = "", verdict = "" }) {
      find(".result").dataset.kind = kind;
      find(".answer").textContent = answer && `= ${answer}`;
      find(".verdict").textContent = verdict;
    }

    function complain(field, problem) {
      field.setAttribute("aria-invalid", Boolean(problem));
      field.closest(".field").querySelector(".problem").textContent = problem;
    }

    function showProgress(steps, expected) {
      working.hidden = false;
      find("progress").value = steps / expected;
      working.querySelector("span").textContent = `${count(steps)} of about ${count(expected)} steps`;
    }

    function hideProgress() {
      if (working.contains(document.activeElement)) form.querySelector("button").focus();
      working.hidden = true;
    }

    // Describe the task, and put in its example unless the reader has typed numbers.
    function offer(task) {
      if (fields.every((field, index) => field.value === example[index])) {
        example = task.example;
        fields.forEach((field, index) => { field.value = example[index]; });
      }
      find(".operator").textContent = task.operator.replace("x", "×");
      find(".about").textContent = `Up to ${count(task.limit)} digits each, in base ${task.base}. This network has `
        + `${count(task.parameters)} weights, and was trained on numbers of up to ${task.trained} digits.`;
    }

    // `asked` is whether the reader pressed Run, and not just opened the page or chose a task.
    async function work(asked) {
      job?.abort();
      player?.pause();
      const mine = (job = new AbortController());
      hideProgress();
      report({});
      find(".dfst-player").hidden = true;
      const task = await load(form.elements.task.value);
      if (job !== mine) return;
      if (!task) return report({ verdict: "The network's file did not load. Press Run to try again." });
      offer(task);
      const numbers = fields.map((field) => field.value.replace(/\s/g, ""));
      const problems = numbers.map((operand) => problemWith(operand, task));
      fields.forEach((field, index) => complain(field, problems[index]));
      if (problems.some(Boolean)) return asked && fields[problems.findIndex(Boolean)].focus();

      const text = numbers.join(task.operator), input = Uint8Array.from(text, (s) => task.symbols.indexOf(s));
      const maxSteps = task.stepsPerSquare * (Math.max(numbers[0].length, numbers[1].length) + 2) ** 2;
      const expert = new GridRun(new TableAgent(task, maxSteps), input, maxSteps);
      const run = new GridRun(new NetworkAgent(task), input, maxSteps);
      await expert.finish({ aborted: false }); // too quick to need stopping
      if (job === mine) await run.finish(mine.signal, (steps) => showProgress(steps, expert.steps));
      if (job !== mine) return;

      const mistake = firstMistake(run, expert);
      hideProgress();
      report(judge(task, numbers, run, mistake));
      const runs = mistake < 0 ? { "The network": run } : { "Its expert": expert, "The network": run };
      player = replay(widget, task, text, runs, (step) => showState(find(".state"), task, run, expert, mistake, step));
      if (mistake >= 0) player.show(mistake + 1);
      else if (asked && (run.steps > WATCHABLE || matchMedia("(prefers-reduced-motion)").matches)) player.show(run.steps);
      else if (asked) player.play();
    }

    fields.forEach((field) => {
      const id = (field.closest(".field").querySelector(".problem").id = `problem-${number}-${field.name}`);
      field.setAttribute("aria-describedby", id);
      field.oninput = () => complain(field, "");
    });
    form.onsubmit = (event) => { event.preventDefault(); work(true); };
    form.elements.task.onchange = () => work(false);
    working.querySelector("button").onclick = () => job.abort();
    widget.onkeydown = (event) => { if (event.key === "Escape" && !working.hidden) job.abort(); };
    widget.hidden = false;
    work(false);
  }

  document.querySelectorAll(".try-it").forEach(start);
})();
