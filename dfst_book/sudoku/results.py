"""The records of the Sudoku study by model and test set, and the figures that the paper gives."""

from typing import NamedTuple

from dfst_book.page import NOT_RUN
from dfst_lib.errors import DFSTError
from dfst_lib.files import PathLike
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import PUBLISHED, Outcome, Records
from dfst_studies.serrm.sudoku.study import PROFILES, job_name
from dfst_studies.serrm.sudoku.train import STEPS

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


class Cell(NamedTuple):
    """One model's scores on one set: FSR, and GPA over the blanks and over all cells."""

    fsr: Proportion
    blanks: Proportion
    cells: Proportion


def cell_of(scores: Outcome | None, step: int = STEPS) -> Cell | None:
    """A record's scores after so many steps, if it has them."""
    if not scores or step not in scores["steps"]:
        return None
    at, count = scores["steps"].index(step), scores["count"]
    intervals = scores["intervals"] if scores["intervals"]["step"] == step else {}
    return Cell(
        Proportion.of(scores["solved"][at], count),
        *(Proportion(scores[key][at], intervals.get(key)) for key in ("blanks", "cells")),
    )


class Results:
    """The finished jobs of one scale, by the `ROWS` of the tables and by test set.

    `folder` holds the records, or is a `Records`. The default scale is the largest at which every
    model is trained. A method returns None for what has not been run.
    """

    def __init__(self, folder: PathLike | Records = PUBLISHED, scale: str | None = None) -> None:
        found = folder if isinstance(folder, Records) else Records.read("sudoku", folder)
        self.records = {record["job"]: record for record in found if record["outcome"]}
        self.scale = scale or self.largest()
        plans = next(s[self.scale] for s in PROFILES.values() if self.scale in s).plans
        self.rows = [row for row, (model, _) in ROWS.items() if model in plans]

    def largest(self, *models: str) -> str:
        """The largest scale that has trained these models, or all; else the first with a record."""
        scales = [item for scales in PROFILES.values() for item in scales.items()]
        for name, scale in scales[::-1]:
            if all(f"{name}-{model}-train" in self.records for model in models or scale.plans):
                return name
        begun = {job.partition("-")[0] for job in self.records}
        return next((name for name, _ in scales if name in begun), "small")

    def outcome(self, job: str) -> Outcome | None:
        return self.records[job]["outcome"] if job in self.records else None

    def training(self, row: str) -> Outcome | None:
        return self.outcome(f"{self.scale}-{ROWS[row][0]}-train")

    def tested(self, row: str, name: str) -> Outcome | None:
        """What a row's model did on the set called `name`."""
        return self._tested(self.scale, ROWS[row][0], name)

    def _tested(self, scale: str, model: str, name: str) -> Outcome | None:
        found = self.outcome(job := job_name(scale, model, name))
        trained = self.outcome(f"{scale}-{model}-train") or {}
        if found and found["digest"] != trained.get("digest"):
            raise DFSTError(f"{job} tested another model than the recorded one; delete its record")
        return found

    def about(self, name: str) -> Outcome | None:
        """A set's count, blanks, grades and scores by guessing."""
        return next(filter(None, (self.tested(row, name) for row in ROWS)), None)

    def scores(self, row: str, name: str) -> Outcome | None:
        found = self.tested(row, name) or {}
        return found.get("adjusted" if ROWS[row][1] and "adjusted" in found else "plain")

    def cell(self, row: str, name: str, step: int = STEPS) -> Cell | None:
        return cell_of(self.scores(row, name), step)

    def final(
        self, name: str, seed: int = 0, kind: str = "plain", label: str = "final"
    ) -> Cell | None:
        """A `TESTED` model on a set, "plain" as published or "adjusted"; by default the shipped."""
        found = self._tested(label, f"seed{seed}", name) or {}
        return cell_of(found.get(kind, found.get("plain")))

    def fsr(self, row: str, name: str, step: int = STEPS) -> str:
        """FSR as text, such as "93.7%" or "not run"."""
        return f"{cell.fsr.value:.1%}" if (cell := self.cell(row, name, step)) else NOT_RUN

    def gpa(self, row: str, name: str, step: int = STEPS) -> str:
        """GPA on the blank cells, as text."""
        return f"{cell.blanks.value:.1%}" if (cell := self.cell(row, name, step)) else NOT_RUN
