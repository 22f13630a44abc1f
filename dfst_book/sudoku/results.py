"""The records of the paper's network and of its rival, and the figures that the paper gives."""

from dfst_lib.errors import DFSTError
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.serrm.sudoku.jobs import Scored
from dfst_studies.serrm.sudoku.scoring import Score
from dfst_studies.serrm.sudoku.study import SHARES, Place, curve_point, every_job

JOBS = {job.fields: job for job in every_job("full")}
#: In percent, on the authors' own test sets: puzzles solved, and blanks right.
PAPER_SOLVED = {4: 95.46, 9: 93.73}
PAPER_BLANKS = {16: 51.95, 25: 31.49}
PAPER_TRM = {4: 0.0, 9: 71.94}
PAPER_SCALING = {1: 16.0, 16: PAPER_SOLVED[9], 128: 98.84}


def blanks_right(score: Score) -> Proportion:
    """The share of blank cells that are right."""
    low, high = score["interval"]
    return Proportion(score["blanks"], (low, high))


class Results:
    """One model's records, by default those behind the book. What has not run is None or empty."""

    def __init__(self, model: str = "serrm", seed: int = 0, records: Records | None = None) -> None:
        self.records = Records.read("sudoku") if records is None else records
        self.place = Place("train", model, seed)
        self.training: Outcome = self.records.outcome(JOBS[self.place])

    def scored(self, puzzles: str) -> Scored | None:
        """The outcome on one set. It must be of the model whose training is recorded."""
        job = JOBS.get(self.place._replace(kind="score", puzzles=puzzles))
        if not (job and (found := self.records.outcome(job))):
            return None
        if found["digest"] != self.training.get("digest"):
            raise DFSTError(f"{job.name} tested another model than the recorded one; delete it")
        return found

    def solved(self, puzzles: str, steps: int | None = None) -> Proportion | None:
        """The share of puzzles solved after so many steps, by default the most."""
        if not (found := self.scored(puzzles)):
            return None
        score = found["scores"][found["steps"].index(steps) if steps else -1]
        return Proportion.of(int(score["solved"]), found["count"])

    def blanks(self, puzzles: str, baseline: str = "") -> Proportion | None:
        """The share of blanks that the model gets right, or a baseline does on the same puzzles."""
        if not (found := self.scored(puzzles)):
            return None
        return blanks_right(found["baselines"][baseline] if baseline else found["scores"][-1])

    def curve(self, side: int, baseline: str = "") -> dict[int, Proportion]:
        """`blanks` by the percentage of blank cells; empty unless every point has run."""
        points = {
            p: found for p in SHARES if (found := self.blanks(curve_point(side, p), baseline))
        }
        return points if len(points) == len(SHARES) else {}

    def share_of_reasoning(self, side: int) -> list[float]:
        """At each point of the curve, the model's score divided by belief propagation's."""
        reasoning = self.curve(side, "reasoning")
        return [found.value / reasoning[p].value for p, found in self.curve(side).items()]
