"""The records of the Sudoku study by model and test set, and the figures that the paper gives."""

from typing import NamedTuple

from dfst_book.page import NOT_RUN
from dfst_lib.errors import DFSTError
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Outcome, Record, Records
from dfst_studies.serrm.sudoku.jobs import Place
from dfst_studies.serrm.sudoku.study import PROFILES, every_job
from dfst_studies.serrm.sudoku.train import STEPS, About, Scores

JOBS = {job.fields: job for profile in PROFILES for job in every_job(profile)}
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


def cell_of(scores: Scores | None, step: int = STEPS) -> Cell | None:
    """A record's scores after so many steps, if it has them."""
    if not scores or step not in scores["steps"]:
        return None
    at, count = scores["steps"].index(step), scores["count"]
    intervals = scores["intervals"] if scores["intervals"]["step"] == step else {}
    blanks = Proportion(scores["blanks"][at], intervals.get("blanks"))
    cells = Proportion(scores["cells"][at], intervals.get("cells"))
    return Cell(Proportion.of(scores["solved"][at], count), blanks, cells)


class Results:
    """The records of one scale, by the `ROWS` of the tables and by test set.

    By default they are those behind the book. A method returns None for what has not been run.
    """

    def __init__(self, records: Records | None = None, scale: str = "large") -> None:
        self.records = Records.read("sudoku") if records is None else records
        self.scale = scale

    def record(self, place: Place) -> Record | None:
        """A job's record, unless it failed."""
        record = self.records.get(JOBS[place]) if place in JOBS else None
        return record if record and record["outcome"] else None

    def outcome(self, place: Place) -> Outcome:
        """A job's outcome, or else an empty one. A score must be of the recorded model."""
        found = record["outcome"] if (record := self.record(place)) else {}
        training = place._replace(kind="train", puzzles="")
        if found and place.puzzles and found["digest"] != self.outcome(training).get("digest"):
            job = JOBS[place].name
            raise DFSTError(f"{job} tested another model than the recorded one; delete its record")
        return found

    def place(self, row: str, name: str = "") -> Place:
        """The job that scores a row's model on the set `name`; with no set, that trains it."""
        return Place("score" if name else "train", self.scale, ROWS[row][0], puzzles=name)

    def about(self, name: str) -> About | None:
        """A set's size, and the scores of guessing."""
        return next(filter(None, (self.outcome(self.place(row, name)) for row in ROWS)), None)

    def scores(self, row: str, name: str) -> Scores | None:
        """A row's scores on a set, after each number of steps."""
        found = self.outcome(self.place(row, name))
        return found.get("adjusted" if ROWS[row][1] and "adjusted" in found else "plain")

    def cell(self, row: str, name: str, step: int = STEPS) -> Cell | None:
        """A row's scores on a set, after so many steps."""
        return cell_of(self.scores(row, name), step)

    def final(
        self, name: str, seed: int = 0, kind: str = "plain", label: str = "final"
    ) -> Cell | None:
        """A `TESTED` model on a set, "plain" as published or "adjusted"; by default the shipped."""
        found = self.outcome(Place("score", label, seed=seed, puzzles=name))
        return cell_of(found.get(kind, found.get("plain")))

    def guessing(self, name: str, how: str = "guess") -> dict[str, float] | None:
        """The scores of a baseline that learns nothing, on the puzzles of the `final` models."""
        return self.outcome(Place("guessing")).get(name, {}).get(how)

    def fsr(self, row: str, name: str, step: int = STEPS) -> str:
        """The share of puzzles solved as text, such as "93.7%" or "not run"."""
        return f"{cell.fsr.value:.1%}" if (cell := self.cell(row, name, step)) else NOT_RUN
