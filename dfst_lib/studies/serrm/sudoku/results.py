"""The study's records, by row and by test set, and the figures that the paper prints."""

from pathlib import Path
from typing import Any, NamedTuple

from dfst_lib.errors import DFSTError
from dfst_lib.files import PathLike
from dfst_lib.records.record import PUBLISHED, load_records
from dfst_lib.studies.neural.intervals import wilson
from dfst_lib.studies.serrm.sudoku.scoring import STEPS

#: Each row's model, and whether it has our corrections for sizes other than 9×9.
ROWS = {
    "SE-RRM": ("serrm", False),
    "Rescaled": ("serrm", True),
    "Grouped": ("grouped", True),
    "No equivariance": ("ablated", False),
    "Vanilla, augmented": ("vanilla-augmented", False),
    "Vanilla": ("vanilla", False),
}
#: In percent, on the authors' own test sets.
PAPER_FSR = {
    9: {"HRM": 63.53, "TRM": 71.94, "SE-RRM": 93.73},
    4: {"HRM": 0.0, "TRM": 0.0, "SE-RRM": 95.46},
}
PAPER_GPA = {9: 97.58, 16: 51.95, 25: 31.49}
PAPER_SCALING = {1: 16.0, 16: 93.73, 128: 98.84}


class Share(NamedTuple):
    value: float
    interval: tuple[float, float] | None = None

    def __str__(self) -> str:
        ends = " ({:.0f}–{:.0f})".format(*(100 * e for e in self.interval)) if self.interval else ""
        return f"{100 * self.value:.1f}{ends}"


class Cell(NamedTuple):
    fsr: Share
    blanks: Share
    cells: Share


class Results:
    """The finished jobs in a folder of records."""

    def __init__(self, folder: PathLike = PUBLISHED) -> None:
        self.folder = Path(folder)
        self.records = {r["job"]: r for r in load_records("sudoku", folder) if r["outcome"]}

    def __getitem__(self, job: str) -> dict[str, Any]:
        if job not in self.records:
            raise DFSTError(f"{self.folder / 'sudoku'} has no finished record of the job {job}")
        return self.records[job]["outcome"]

    def tested(self, model: str, name: str) -> dict[str, Any]:
        """What a model did on the set called `name`."""
        job = f"generated-{model}"
        job = job if name in self[job]["sets"] else f"public-{model}"
        if self[job]["digest"] != self[f"train-{model}"]["digest"]:
            raise DFSTError(f"{job} tested another model than train-{model} made; delete them both")
        return self[job]["sets"][name]

    def scores(self, row: str, name: str) -> dict[str, Any] | None:
        """None if the model cannot take puzzles of that size."""
        model, adjusted = ROWS[row]
        found = self.tested(model, name)
        return found.get("adjusted" if adjusted and "adjusted" in found else "plain")

    def cell(self, row: str, name: str, step: int = STEPS) -> Cell:
        if not (scores := self.scores(row, name)):
            raise DFSTError(f"{row} cannot take the puzzles of {name}")
        at, count = scores["steps"].index(step), scores["count"]
        intervals = scores["intervals"] if scores["intervals"]["step"] == step else {}
        return Cell(
            Share(scores["solved"][at] / count, wilson(scores["solved"][at], count)),
            *(Share(scores[key][at], intervals.get(key)) for key in ("blanks", "cells")),
        )

    def fsr(self, row: str, name: str, step: int = STEPS) -> float:
        return self.cell(row, name, step).fsr.value

    def gpa(self, row: str, name: str, step: int = STEPS) -> float:
        return self.cell(row, name, step).blanks.value

    def guess(self, name: str) -> dict[str, float]:
        return self.tested("serrm", name)["guess"]
