"""The tables and plots of our Sudoku network and its search."""

import numpy as np

from dfst_book.page import BLUE, COLOURS, GREY, NOT_RUN, Picture, Text, picture, table
from dfst_book.sudoku.results import PAPER_SCALING, Results
from dfst_lib.errors import DFSTError
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.serrm.sudoku import plans
from dfst_studies.serrm.sudoku.ours.candidates import CYCLES
from dfst_studies.serrm.sudoku.ours.compiled import LAYERS
from dfst_studies.serrm.sudoku.ours.study import Part, every_job

JOBS = {job.fields: job for job in every_job("full")}
PAPER_WEIGHTS = 2e6
#: For one candidate in one step.
MULTIPLY_ADDS = CYCLES * sum(inputs * outputs for inputs, outputs in LAYERS.values())
LABELS = {
    "4x4": "4×4",
    "top1465": "9×9 top1465",
    "forum": "9×9 forum hardest",
    "goomii17": "16×16 goomii17",
    "25x25": "25×25 half blank",
}


class Ours:
    """The records of our network, by default those behind the book."""

    def __init__(self, records: Records | None = None) -> None:
        self.records = Records.read("sudoku") if records is None else records
        self.training: Outcome = self.records.outcome(JOBS[Part("train")])
        self.speed: Outcome = self.records.outcome(JOBS[Part("speed")])

    def efforts(self, puzzles: str, method: str = "network") -> dict[str, np.ndarray]:
        """Each puzzle's `solved`, `steps`, `guesses`, `candidates` and `seconds`, if recorded."""
        job = JOBS[Part("score", method, puzzles)]
        if not (found := self.records.outcome(job)):
            return {}
        if found["digest"] != self.training.get("digest"):
            raise DFSTError(f"{job.name} tested another model than the recorded one; delete it")
        return {key: np.array(values) for key, values in found["curve"].items()}

    def solved(
        self, puzzles: str, method: str = "network", steps: float = np.inf
    ) -> Proportion | None:
        """The share of a set that a method solved, within so many steps."""
        if not (found := self.efforts(puzzles, method)):
            return None
        right = found["solved"] & (found["steps"] <= steps)
        return Proportion.of(int(right.sum()), len(right))

    def mean(self, puzzles: str, key: str, method: str = "network") -> float | None:
        """The mean of one of `efforts`. An unsolved puzzle counts with all that it took."""
        return float(found[key].mean()) if (found := self.efforts(puzzles, method)) else None


def _figure(value: float | None, scale: float = 1) -> str:
    """Two significant digits, with no exponent."""
    return NOT_RUN if value is None else f"{float(f'{value * scale:.2g}'):,g}"


def solved_table(ours: Ours) -> Text:
    """The share solved with the command's defaults, and with no guesses."""
    header = ["Test set", "Puzzles", "Solved, %", "Seconds", "With no guesses, %"]
    rows = [
        (
            label,
            JOBS[Part("score", "network", name)].config["puzzles"]["count"],
            ours.solved(name) or NOT_RUN,
            _figure(ours.mean(name, "seconds")),
            ours.solved(name, "no-guesses") or NOT_RUN,
        )
        for name, label in LABELS.items()
    ]
    return table(header, rows)


def control(ours: Ours) -> Text:
    """The same search with the network and with singles, counted in guesses."""

    def cells(name: str, method: str) -> list[object]:
        return [ours.solved(name, method) or NOT_RUN, _figure(ours.mean(name, "guesses", method))]

    header = ["Test set", "Network: solved, %", "guesses", "Singles: solved, %", "guesses"]
    rows = [(label, *cells(n, "network"), *cells(n, "singles")) for n, label in LABELS.items()]
    return table(header, rows)


def classical(ours: Ours) -> Text:
    """The time of a plain compiled solver, beside the network's."""
    rows = [
        (
            label,
            _figure(ours.mean(name, "seconds"), 1e3),
            _figure(ours.mean(name, "seconds", "classical"), 1e3),
            ours.solved(name, "classical") or NOT_RUN,
        )
        for name, label in LABELS.items()
    ]
    return table(["Test set", "Ours, ms", "Classical, ms", "Classical: solved, %"], rows)


def speed(ours: Ours) -> Text:
    """One cycle, compiled and in eager torch."""
    rows = [
        (
            f"{side}×{side}",
            times["candidates"],
            *(_figure(times[key], 1e3) for key in ("eager_ms", "compiled_ms")),
            f"{times['eager_ms'] / times['compiled_ms']:.1f}×",
        )
        for side, times in ours.speed.items()
    ]
    return table(["Size", "Candidates", "Eager torch, µs", "Compiled, µs", "Speed-up"], rows)


def _serrm_step(weights: float, plan: plans.SudokuPlan) -> float:
    """A step's multiply-adds at 9×9: each weight, once for each symbol, position and cycle."""
    shape = plan.architecture
    return weights * (9 + shape.specials) * (81 + shape.prefix) * shape.rounds * shape.cycles


def solved_by_arithmetic(ours: Ours) -> Picture:
    """The share solved within each budget, for our network, our SE-RRM and the paper's."""
    alt = (
        "The percentage of puzzles solved against multiply-adds for a puzzle, on a log axis: "
        "a rising curve for our network on each test set, and SE-RRM's points to the right of them."
    )
    with picture(alt, height=3.8) as drawn:
        (axes,) = drawn.axes
        for (name, label), colour in zip(LABELS.items(), (GREY, *COLOURS), strict=False):
            if found := ours.efforts(name):
                costs = np.sort(found["candidates"][found["solved"]]) * MULTIPLY_ADDS
                shares = 100 * np.arange(1, len(costs) + 1) / len(found["solved"])
                axes.step(costs, shares, where="post", color=colour, label=f"Ours: {label}")
        if scored := (serrm := Results(records=ours.records)).scored("top1465"):
            step = _serrm_step(serrm.training["parameters"], plans.SPREAD_STAGE)
            shares = np.array(
                [100 * score["solved"] / scored["count"] for score in scored["scores"]]
            )
            costs = step * np.array(scored["steps"])
            axes.plot(costs, shares, "o--", color=BLUE, label="Our SE-RRM: 9×9 top1465")
        costs = _serrm_step(PAPER_WEIGHTS, plans.PAPER) * np.array([*PAPER_SCALING])
        label = "The paper's SE-RRM: Sudoku-Extreme"
        axes.plot(costs, [*PAPER_SCALING.values()], "s:", color="black", label=label)
        axes.set(xscale="log", xlabel="multiply-adds allowed for a puzzle", ylabel="solved, %")
        drawn.legend()
    return drawn
