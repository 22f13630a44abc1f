"""What a proof found, and what the network behind a table had itself learned."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Literal

from dfst_lib.exact.checker import Certificate
from dfst_lib.exact.rocq import Theorem
from dfst_lib.grid.table import Rule
from dfst_lib.grid.trace import Trace

COLOURS = {"proved": "#009e73", "refuted": "#d55e00", "unknown": "#e69f00"}
OF_WEIGHTS = "what is proved is the trained weights themselves, not a table read out of them"


@dataclass(frozen=True)
class Learned:
    """How near a network is to the table that was read out of it. No proof covers that network."""

    clusters: int  #: that its states formed, before any were merged
    states: int  #: of the table
    more_walks: int  #: asked of the expert, beyond its runs on real inputs
    follows: int | None = None  #: the tested length up to which it acts as the table, if known
    departs: int | None = None  #: the next tested length, if it was seen to act otherwise there

    def __str__(self) -> str:
        if self.follows is None:
            length = "how far it follows the table was not measured"
        elif self.departs is None:
            length = f"it follows the table up to length {self.follows:,}, the longest tested"
        elif self.follows:
            length = f"it follows the table up to length {self.follows:,}, not at {self.departs:,}"
        else:
            length = f"it departs from the table at length {self.departs:,}"
        return (
            f"the network itself is only tested: {self.clusters:,} clusters were merged into "
            f"{self.states:,} states; {self.more_walks or 'no'} more walks were asked of an "
            f"expert; {length}"
        )


@dataclass(repr=False)
class Verdict:
    """The outcome of a proof, with its evidence. It prints as a report, and shows in a notebook."""

    verdict: Literal["proved", "refuted", "unknown"]
    reason: str
    input: str | None = None  #: when refuted: an input on which the model was seen to fail
    walk: Trace | None = None  #: when unknown: the walk that blocked the proof
    certificate: Certificate | None = None  #: when proved
    certificate_path: str | None = None  #: where it was written
    triples: int = 0  #: reached by the search; or a network's regions, or a specification's spans
    search_seconds: float = 0.0
    corrections: int = 0  #: blocking walks that the expert was asked about
    unreached: tuple[Rule, ...] = ()  #: the expert's rules that a user's grammar never reaches
    advice: str | None = None  #: when unknown: what to try next
    walks: int = 0  #: traces of the expert on chosen symbols, learned beside its real runs
    theorem: Theorem | None = None  #: when proved, if a theorem for Rocq was asked for
    subject: Literal["table", "weights"] = "table"  #: what the verdict is about
    against: Literal["expert", "specification"] = "expert"  #: what that was compared with
    network: Learned | None = None  #: for a crystallised table, what its network learned

    @property
    def headline(self) -> str:
        """The report's first line: the verdict and its reason."""
        asked = f" after {self.corrections} correction(s) by the expert" if self.corrections else ""
        shown = f" with {self.walks:,} extra walks by the expert" if self.walks else ""
        return f"{self.verdict}{shown}{asked}: {self.reason}"

    def _notes(self) -> list[str]:
        weights = self.subject == "weights" and self.certificate and OF_WEIGHTS
        notes = [weights, self.network, self.advice and f"to try next: {self.advice}"]
        return [str(note) for note in notes if note]

    def __str__(self) -> str:
        return "\n".join([self.headline, *self._notes()])

    def __repr__(self) -> str:
        return f"Verdict({self.verdict}: the {self.subject}, against the {self.against})"

    def _repr_html_(self) -> str:
        notes = self._notes() + ([f"input: {self.input}"] if self.input else [])
        style = f"border-left: 4px solid {COLOURS[self.verdict]}; padding: 0.2em 0.8em"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{style}; overflow-wrap: anywhere">'
            f"<strong>{self.verdict}</strong>{escape(self.headline.removeprefix(self.verdict))}"
            + "".join(f'<div style="margin-top: 0.4em">{escape(note)}</div>' for note in notes)
            + "</div>"
        )

    def to_json(self) -> dict[str, object]:
        """The fields as `dfst prove --json` prints them, with the path for "certificate"."""
        fields = {**vars(self), "walk": self.walk and self.walk._asdict()}
        fields["certificate"] = fields.pop("certificate_path")
        fields["network"] = self.network and asdict(self.network)
        return fields | {"theorem": self.theorem and vars(self.theorem)}
