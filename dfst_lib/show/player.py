"""A trace player: one self-contained piece of HTML that plays, steps and scrubs, offline."""

import json
import warnings
from collections.abc import Mapping
from html import escape
from importlib.resources import files

from dfst_lib.errors import BadInput, DFSTWarning
from dfst_lib.files import PathLike, write_atomic
from dfst_lib.grid.inputs import parse_input
from dfst_lib.grid.reference import cells_of
from dfst_lib.grid.run import Status, TableRun
from dfst_lib.grid.table import BLANK, OFFSETS, AgentTable
from dfst_lib.grid.trace import Trace
from dfst_lib.machines.machine import Machine
from dfst_lib.machines.reading import AgentSource, is_agent, lay_out, read_machine
from dfst_lib.storage.saved_model import Model, load_model
from dfst_lib.tasks import Task, get_task
from dfst_lib.tasks.user import TableTask

MAX_STEPS, MAX_CELLS = 20_000, 4000
ENDINGS = {Status.HALTED: "halted", Status.STUCK: "stuck: no action", Status.RUNNING: "cut off"}


def asset(name: str) -> str:
    """The player's script or style sheet."""
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def controls(steps: int) -> str:
    """The buttons, slider and counter of a player."""
    return (
        '<div class="controls"><button type="button" name="play">Play</button>'
        '<button type="button" name="back">Back</button>'
        '<button type="button" name="step">Step</button>'
        # Without autocomplete="off", a browser's Back restores the slider but not the grids.
        f'<input type="range" max="{steps}" value="0" autocomplete="off" aria-label="Step">'
        f'<output aria-live="off">0 / {steps:,}</output></div>'
    )


def _record(agent: AgentTable | Model, text: str) -> tuple[Trace, str]:
    """As many of the agent's steps as a player can show, and how they end."""
    run = TableRun(agent, text) if isinstance(agent, AgentTable) else load_model(agent).start(text)
    return run.record(MAX_STEPS), ENDINGS[run.status]


class Player:
    """Several agents on one input, side by side. A notebook shows it; `save` writes a page.

    `agents` maps a label to a table or a model, and `text` is the input as it lies on the grid.
    A run that outgrows the player is cut off, with a warning, and its caption says so.
    """

    def __init__(self, text: str, agents: Mapping[str, AgentTable | Model]) -> None:
        self.text, self.cells = text, cells_of(text)
        self.box = [0, 0, *map(max, zip(*self.cells, strict=True))]  # top, left, bottom, right
        if self._area(self.box) > MAX_CELLS:
            raise BadInput(f"the player shows at most {MAX_CELLS:,} cells; use a smaller input")
        self.runs = {label: self._fit(*_record(agent, text)) for label, agent in agents.items()}
        for label, run in self.runs.items():
            if run["ending"] == "cut off":
                limits = f"the player shows at most {MAX_STEPS:,} steps and {MAX_CELLS:,} cells"
                warnings.warn(f"{self._caption(label)}: {limits}", DFSTWarning, stacklevel=2)

    def _caption(self, label: str) -> str:
        run = self.runs[label]
        return label + f", cut off after {len(run['move']):,} steps" * (run["ending"] == "cut off")

    @staticmethod
    def _area(box: list[int]) -> int:
        return (box[2] - box[0] + 1) * (box[3] - box[1] + 1)

    def _fit(self, trace: Trace, ending: str) -> dict[str, str]:
        """Widen the box for this run, and cut the run off where that would make it too large."""
        y = x = 0
        for step, move in enumerate(trace.move):
            y, x = y + OFFSETS[move][0], x + OFFSETS[move][1]
            top, left, bottom, right = self.box
            box = [min(top, y), min(left, x), max(bottom, y), max(right, x)]
            if self._area(box) > MAX_CELLS:
                return self._fit(Trace(*(field[:step] for field in trace)), "cut off")
            self.box = box
        return trace._asdict() | {"ending": ending}

    def _first_frame(self) -> str:
        """The grid before any step, which also shows where scripts do not run."""
        top, left, bottom, right = self.box

        def cell(y: int, x: int) -> str:
            symbol = self.cells.get((y, x), BLANK).replace(BLANK, "")
            return ('<td class="head">' if (y, x) == (0, 0) else "<td>") + escape(symbol) + "</td>"

        rows = ("".join(cell(y, x) for x in range(left, right + 1)) for y in range(top, bottom + 1))
        return "".join(f"<tr>{row}</tr>" for row in rows)

    def _repr_html_(self) -> str:
        top, left, bottom, right = self.box
        rows, columns, runs = bottom - top + 1, right - left + 1, list(self.runs.values())
        used = set(self.cells.values()).union(*(run["write"] for run in runs))
        data = {
            "symbols": BLANK + "".join(sorted(used - {BLANK})),
            "input": self.text.replace("_", BLANK).split("/"),
            "size": [rows, columns],
            "start": [-top, -left],
            "runs": runs,
        }
        sizes = f"--rows: {rows}; --columns: {columns}; --panels: {len(runs)}"
        steps = max(len(run["move"]) for run in runs)
        panels = "".join(
            f"<figure><figcaption>{escape(self._caption(label))}</figcaption>"
            f'<div class="scroll"><table>{self._first_frame()}</table></div><p>ready</p></figure>'
            for label in self.runs
        )
        return (
            f'<div class="dfst-player" data-runs="{escape(json.dumps(data, ensure_ascii=False))}">'
            f"<style>{asset('player.css')}</style>"
            f'<div class="panels" style="{sizes}">{panels}</div>{controls(steps)}'
            f"<script>{asset('player.js')}</script></div>"
        )

    def __repr__(self) -> str:
        return f"Player({self.text!r}: {', '.join(self.runs)})"

    def save(self, path: PathLike) -> None:
        """Write a page that needs no other file."""
        head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        head += f'<meta name="color-scheme" content="light dark"><title>{escape(self.text)}</title>'
        write_atomic(path, f'<!doctype html><html lang="en">{head}<body>{self._repr_html_()}')


def _expert_of(task: Task | None) -> dict[str, AgentTable]:
    return {"expert": task.table} if task and task.has_expert else {}


def _play_machine(machine: Machine, problem: str, experts: Mapping[str, AgentTable]) -> Player:
    """The machine's agent. If that takes more steps than the machine, its last note says why."""
    text = lay_out(machine, problem)
    player = Player(text, {**experts, "machine": machine.knowing(problem).table()})
    if (run := player.runs["machine"])["ending"] == ENDINGS[Status.HALTED]:
        steps = machine.run(problem).steps
        if steps != len(run["move"]):
            why = "an agent spends a step on halting, and two on staying"
            run["ending"] += f"; the machine itself counts {steps:,}, as {why}"
    return player


def play(model: Model | AgentSource, problem: str, task: str | Task | None = None) -> Player:
    """A model running alone on `problem`, beside its task's expert if it has one.

    `model` is anything that `load_model` opens, and `task` replaces its own. It may also be a table
    or a Turing machine. Raises `BadInput` if the problem is malformed, or too large to show.
    """
    if is_agent(model):
        chosen = None if task is None else get_task(task)
        if isinstance(agent := read_machine(model), Machine):
            return _play_machine(agent, problem, _expert_of(chosen))
        text = (
            chosen.parse(problem) if chosen and not chosen.has_expert else lay_out(agent, problem)
        )
        return Player(text, _expert_of(chosen) | {"table": agent})
    assert not isinstance(model, AgentTable | Machine)
    saved = load_model(model)
    if (chosen := saved.choose_task(task)) is None:
        return Player(parse_input(problem, "".join(saved.config["symbols"])), {"learner": saved})
    text = (
        lay_out(chosen.agent, problem) if isinstance(chosen, TableTask) else chosen.parse(problem)
    )
    return Player(text, _expert_of(chosen) | {"learner": saved})
