// A DFST, a table, and the grid that either works on. These follow kernels/stepping.py and grid/run.py.

// On reading x in state h, the next state is A[x] h, and the scores are B[x] h and C[x] h.
class NetworkAgent {
  static KEEP_EVERY = 128; // steps; `stateBefore` computes the states between these again

  constructor({ symbols, hidden, matrices, h0 }) {
    Object.assign(this, { matrices, hidden, count: symbols.length, state: h0.slice(), kept: [] });
    this.values = new Float32Array(hidden + symbols.length + 5); // the rows of A, then B, then C
  }

  // Multiply `state` by the symbol's matrix, in place, and leave the scores in `values`.
  multiply(state, read) {
    const { matrices, hidden, values } = this;
    for (let next = 0; next < values.length; next += 4) { // four rows at once share each load of the state
      const row = Math.min(next, values.length - 4), at = (read * values.length + row) * hidden;
      let a = 0, b = 0, c = 0, d = 0;
      for (let unit = 0; unit < hidden; unit++) {
        const value = state[unit], place = at + unit;
        a += matrices[place] * value;
        b += matrices[place + hidden] * value;
        c += matrices[place + 2 * hidden] * value;
        d += matrices[place + 3 * hidden] * value;
      }
      values[row] = a; values[row + 1] = b; values[row + 2] = c; values[row + 3] = d;
    }
    let largest = 0;
    for (let unit = 0; unit < hidden; unit++) largest = Math.max(largest, Math.abs(values[unit]));
    // A power of two keeps the state's size safe. It rounds nothing, and changes no later choice.
    const unsafe = largest > 2 ** 20 || (largest > 0 && largest < 2 ** -20);
    const scale = unsafe ? 2 ** -Math.floor(Math.log2(largest)) : 1;
    for (let unit = 0; unit < hidden; unit++) state[unit] = values[unit] * scale;
  }

  highest(first, count) {
    let best = first;
    for (let row = first + 1; row < first + count; row++) if (this.values[row] > this.values[best]) best = row;
    return best - first;
  }

  act(read, step) {
    if (step % NetworkAgent.KEEP_EVERY === 0) this.kept.push(this.state.slice());
    this.multiply(this.state, read);
    this.write = this.highest(this.hidden, this.count);
    this.move = this.highest(this.hidden + this.count, 5);
  }

  stateBefore(step, reads) {
    const index = Math.min(Math.floor(step / NetworkAgent.KEEP_EVERY), this.kept.length - 1);
    const state = this.kept[index].slice();
    for (let at = index * NetworkAgent.KEEP_EVERY; at < step; at++) this.multiply(state, reads[at]);
    return state;
  }
}

// The expert. The network never consults it: it sizes the progress bar, names states and finds a mistake.
class TableAgent {
  constructor({ symbols, expert }, maxSteps) {
    Object.assign(this, { rules: expert, count: symbols.length, states: new Uint8Array(maxSteps + 1) });
  }

  act(read, step) {
    const rule = 3 * (this.states[step] * this.count + read);
    this.write = this.rules[rule];
    this.move = this.rules[rule + 1];
    this.states[step + 1] = this.rules[rule + 2];
  }
}

// An agent at work on one row of input, with a log of its steps. Positions count from the first symbol.
class GridRun {
  constructor(agent, input, maxSteps) {
    const margin = input.length + 8, width = 3 * margin; // a right run needs half of this margin
    Object.assign(this, { agent, maxSteps, margin, width, y: 0, x: 0, steps: 0, ending: null });
    this.cells = new Uint8Array((2 * margin + 1) * width);
    this.cells.set(input, this.index(0, 0));
    this.box = { top: 0, left: 0, bottom: 0, right: input.length - 1 }; // the input, and all cells visited
    [this.read, this.write, this.move] = [0, 1, 2].map(() => new Uint8Array(maxSteps));
  }

  index(y, x) {
    return (y + this.margin) * this.width + x + this.margin;
  }

  advance(budget) {
    const { agent, cells, box, margin } = this;
    for (let done = 0; done < budget && !this.ending; done++) {
      const step = this.steps++, here = this.index(this.y, this.x), read = (this.read[step] = cells[here]);
      agent.act(read, step);
      const move = (this.move[step] = agent.move); // UDLRS
      cells[here] = this.write[step] = agent.write;
      if (move === 0) box.top = Math.min(box.top, --this.y);
      else if (move === 1) box.bottom = Math.max(box.bottom, ++this.y);
      else if (move === 2) box.left = Math.min(box.left, --this.x);
      else if (move === 3) box.right = Math.max(box.right, ++this.x);
      if (move === 4 && agent.write === read) this.ending = "halted";
      else if (this.steps === this.maxSteps) this.ending = "ran out of steps";
      else if (Math.abs(this.y) === margin || this.x === -margin || this.x === 2 * margin - 1) {
        this.ending = "walked off the grid";
      }
    }
  }

  // Run to the end, or until `signal` aborts, and let the page draw and answer every few milliseconds.
  async finish(signal, report = () => {}) {
    const { port1, port2 } = new MessageChannel(); // unlike a timer, it is not slowed in a hidden tab
    for (;;) {
      const until = performance.now() + 12;
      while (!this.ending && performance.now() < until) this.advance(64);
      if (this.ending) return;
      report(this.steps);
      await new Promise((resolve) => { port1.onmessage = resolve; port2.postMessage(null); });
      if (signal.aborted) this.ending = "stopped";
    }
  }

  // The log, as the player takes it.
  get log() {
    const [read, write, move] = [this.read, this.write, this.move].map((all) => all.subarray(0, this.steps));
    return { read, write, move, ending: this.ending };
  }

  // The rows that are not blank, each from its first symbol to its last, with / between them.
  text(symbols) {
    const { top, left, bottom, right } = this.box, rows = [];
    for (let y = top; y <= bottom; y++) {
      const row = this.cells.subarray(this.index(y, left), this.index(y, right + 1));
      const first = row.findIndex(Boolean), end = row.findLastIndex(Boolean) + 1;
      if (end) rows.push(Array.from(row.subarray(first, end), (symbol) => symbols[symbol]).join(""));
    }
    return rows.join("/");
  }
}
