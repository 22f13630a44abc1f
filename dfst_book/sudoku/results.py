"""The study's records, by row and by test set, and the figures that the paper prints."""

from typing import NamedTuple

from dfst_book.page import NOT_RUN
from dfst_lib.errors import DFSTError
from dfst_lib.files import PathLike
from dfst_lib.records.record import PUBLISHED, load_records
from dfst_studies.proportion import wilson
from dfst_studies.serrm.sudoku.profiles import PROFILES
from dfst_studies.serrm.sudoku.scoring import STEPS
from dfst_studies.serrm.sudoku.study import Json, job_name

#: Each row's model, and whether it has our corrections for sizes other than 9×9.
ROWS = {
    "SE-RRM": ("serrm", False),
    "Rescaled": ("serrm", True),
    "Hinted": ("hinted", True),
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
    """The finished jobs of one scale: by default, the largest at which every model is trained.

    What has not been run is None.
    """

    def __init__(self, folder: PathLike = PUBLISHED, scale: str | None = None) -> None:
        self.records = {r["job"]: r for r in load_records("sudoku", folder) if r["outcome"]}
        self.scale = scale or self.largest()
        plans = next(s[self.scale] for s in PROFILES.values() if self.scale in s).plans
        self.rows = [row for row, (model, _) in ROWS.items() if model in plans]

    def largest(self, *models: str) -> str:
        """The largest scale at which these models are trained; by default, all of its own.

        Failing that, the least with any record.
        """
        scales = [item for scales in PROFILES.values() for item in scales.items()]
        for name, scale in scales[::-1]:
            if all(f"{name}-{model}-train" in self.records for model in models or scale.plans):
                return name
        begun = {job.partition("-")[0] for job in self.records}
        return next((name for name, _ in scales if name in begun), "small")

    def outcome(self, job: str) -> Json | None:
        return self.records[job]["outcome"] if job in self.records else None

    def training(self, row: str) -> Json | None:
        return self.outcome(f"{self.scale}-{ROWS[row][0]}-train")

    def tested(self, row: str, name: str) -> Json | None:
        """What a row's model did on the set called `name`."""
        found = self.outcome(job := job_name(self.scale, ROWS[row][0], name))
        if found and found["digest"] != (self.training(row) or {}).get("digest"):
            raise DFSTError(f"{job} tested another model than the recorded one; delete its record")
        return found

    def about(self, name: str) -> Json | None:
        """A set's count, blanks, grades and scores by guessing."""
        return next(filter(None, (self.tested(row, name) for row in ROWS)), None)

    def scores(self, row: str, name: str) -> Json | None:
        found = self.tested(row, name) or {}
        return found.get("adjusted" if ROWS[row][1] and "adjusted" in found else "plain")

    def cell(self, row: str, name: str, step: int = STEPS) -> Cell | None:
        if not (scores := self.scores(row, name)) or step not in scores["steps"]:
            return None
        at, count = scores["steps"].index(step), scores["count"]
        intervals = scores["intervals"] if scores["intervals"]["step"] == step else {}
        return Cell(
            Share(scores["solved"][at] / count, wilson(scores["solved"][at], count)),
            *(Share(scores[key][at], intervals.get(key)) for key in ("blanks", "cells")),
        )

    def fsr(self, row: str, name: str, step: int = STEPS) -> str:
        """For prose."""
        return f"{cell.fsr.value:.1%}" if (cell := self.cell(row, name, step)) else NOT_RUN

    def gpa(self, row: str, name: str, step: int = STEPS) -> str:
        return f"{cell.blanks.value:.1%}" if (cell := self.cell(row, name, step)) else NOT_RUN
