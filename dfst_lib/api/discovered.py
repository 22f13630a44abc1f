"""What `discover` found, and how it is reported."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from dfst_lib.discovery.examples import width_of
from dfst_lib.discovery.search import Found
from dfst_lib.errors import excerpt
from dfst_lib.exact.verdict import Verdict
from dfst_lib.grid.table import AgentTable
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.saved_model import SavedModel

if TYPE_CHECKING:
    from dfst_lib.api.training import TrainResult

FITTED, HELD_BACK, NETWORK = "fitted.csv", "held_back.csv", "network"


@dataclass(repr=False)
class Discovery:
    """What `discover` found. It prints as a report, and goes wherever a model goes."""

    model: SavedModel  #: the table's one-hot network, in its folder
    search: Found  #: the search's `attempts` and `seconds`, and whether it was `interrupted`
    fitted: list[tuple[str, str]]  #: the examples that the table was fitted to
    held_back: list[tuple[str, str]]  #: the others, which only tested it
    wrong: list[str]  #: the inputs that it fails; of a table that is not found, the fitted ones
    proof: Verdict | None = None  #: if there was a specification to prove it against
    training: "TrainResult | None" = None  #: the softmax DFST, if one was asked for

    @property
    def table(self) -> AgentTable:
        """The best table."""
        return self.search.table

    @property
    def folder(self) -> Path:
        """Where it is saved."""
        return self.model.folder

    @property
    def verdict(self) -> Literal["proved", "tested", "refuted", "not found"]:
        """A table that is right on every example is only "tested", unless a proof decides."""
        if self.wrong or not self.search.complete:
            return "not found"
        return "tested" if not self.proof or self.proof.verdict == "unknown" else self.proof.verdict

    @property
    def found(self) -> bool:
        """Whether the table is right on every example, and no proof has refuted it."""
        return self.verdict in ("proved", "tested")

    def __repr__(self) -> str:
        return f"Discovery({self.verdict}, in {self.folder})"

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(str(self))}</pre>'

    def __str__(self) -> str:
        size = f"{len(self.table.states)} state(s), {len(self.table.rules):,} rules"
        spent = f"{self.search.seconds:.1f} s and {self.search.attempts:,} attempt(s)"
        saved = f"saved: {self.folder / runs.TABLE}"
        if self.verdict == "not found":
            right = f"{len(self.fitted) - len(self.wrong):,} of the {len(self.fitted):,}"
            stopped = "stopped after" if self.search.interrupted else "in"
            return (
                f"not found {stopped} {spent}: no table is right on every example\n"
                f"the best has {size}, and is right on {right} examples that it was fitted to\n"
                f"{saved}\nto try next: more --seconds, or more short examples"
            )
        lines = [f"found in {spent}: {size}", saved, self._test(), *self._proof()]
        if self.training:
            lines += [
                "the softmax DFST:",
                *(f"  {line}" for line in str(self.training).split("\n")),
            ]
        return "\n".join(lines)

    def _test(self) -> str:
        fitted = f"the {len(self.fitted):,} examples that it was fitted to"
        if not self.held_back:
            return f"not tested: right on {fitted}, but none was left to hold back; give more"
        widest = width_of(self.held_back[-1][0])
        return (
            f"tested: right on {fitted}, and on {len(self.held_back):,} held back, of up to "
            f"{widest:,} columns ({HELD_BACK})"
        )

    def _proof(self) -> list[str]:
        if not self.proof:
            if task := self.model.task:
                return [f"not proved: {task.name} has no specification"]
            return ["not proved: that needs a task with a specification, named by --task"]
        if self.proof.verdict == "refuted":
            again = f"another --seed, or add {excerpt(self.proof.input, 200)} to the examples"
            return [self.proof.headline, f"to try next: {again}"]
        if self.proof.verdict == "unknown":
            return [f"not proved: {self.proof}"]
        return [self.proof.headline, f"certificate: {self.proof.certificate_path}"]

    def to_json(self) -> dict[str, object]:
        """The report as `dfst discover --json` prints it."""
        trained = self.training
        return {
            "verdict": self.verdict,
            "found": self.found,
            "table": str(self.folder / runs.TABLE),
            "states": len(self.table.states),
            "rules": len(self.table.rules),
            "fitted": len(self.fitted),
            "held_back": len(self.held_back),
            "wrong": len(self.wrong),
            "seconds": round(self.search.seconds, 2),
            "attempts": self.search.attempts,
            "interrupted": self.search.interrupted,
            "proof": self.proof and self.proof.to_json(),
            "network": trained and str(trained.folder),
            "network_proof": trained and trained.verdict and trained.verdict.to_json(),
        }
