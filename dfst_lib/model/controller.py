"""A controller is the network that steers a grid agent: it reads a symbol and chooses an action."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence

from dfst_lib.errors import BadInput
from dfst_lib.grid.table import BLANK, MAX_SYMBOLS, MOVES

MAX_HIDDEN = 1024

State = Float[Tensor, "batch state"]
#: What one step returns: the next state, a score for each symbol to write, and one for each move.
Step = tuple[State, Float[Tensor, "batch symbol"], Float[Tensor, "batch 5"]]


class Scores(NamedTuple):
    """A score for each symbol to write and for each move. The action is the argmax of each."""

    write: Float[Tensor, "batch time symbol"]
    move: Float[Tensor, "batch time 5"]


class Controller(nn.Module):
    """A recurrent network that acts on the grid. Subclass it, and define `start` and `step`.

    That is all that `train`, `evaluate`, `solve`, `play` and `crystallize` need. They build the
    network as `YourClass(symbols, hidden)`, and store its `state_dict`.

    Args:
        symbols: The alphabet, with the blank `λ`. A symbol's index is its place in this string.
        hidden: The width. The state may have any size that suits the network.

    Raises:
        BadInput: If the symbols repeat or lack the blank, or the width is not from 1 to 1,024.
    """

    #: Fields of `ControllerConfig` that suit this network, such as `rate`, by name. They replace
    #: the recipe's, and those given to `train` replace them in turn.
    default_settings: ClassVar[Mapping[str, float | str]] = {}
    # The name of its trainer. A subclass may compute something else, so it does not inherit one.
    trained_as: ClassVar[str] = "general"

    def __init_subclass__(cls) -> None:
        cls.trained_as = vars(cls).get("trained_as", "general")

    def __init__(self, symbols: str, hidden: int) -> None:
        super().__init__()
        if BLANK not in symbols or not len(set(symbols)) == len(symbols) <= MAX_SYMBOLS:
            raise BadInput(f"symbols must be at most {MAX_SYMBOLS}, distinct, and include {BLANK}")
        if not 1 <= hidden <= MAX_HIDDEN:
            raise BadInput(f"hidden must be from 1 to {MAX_HIDDEN}, not {hidden}")
        self.symbols, self.hidden = symbols, hidden

    def start(self, batch: int) -> State:
        """The state before the first step, with one row for each of `batch` runs."""
        raise BadInput(f"{type(self).__name__} must define start(self, batch)")

    def step(self, state: State, read: Int[Tensor, " batch"]) -> Step:
        """Read one symbol in each run. Return `(next_state, write_scores, move_scores)`.

        There is a write score for each of `symbols`, and a move score for each of `U D L R S`.
        Keep all that the network remembers in the state, as runs leave a batch when they end.
        """
        raise BadInput(f"{type(self).__name__} must define step(self, state, read)")

    @property
    def parameter_count(self) -> int:
        """How many numbers the weights hold."""
        return sum(parameter.numel() for parameter in self.parameters())

    def forward(
        self, reads: Int[Tensor, "batch time"], lengths: Int[Tensor, " batch"] | None = None
    ) -> Scores:
        """The scores at every step of a batch of traces, and zeros past each trace's length."""
        lengths = checked_lengths(self, reads, lengths).to(reads.device)
        state, steps = self.start(reads.shape[0]), []
        for time, read in enumerate(reads.long().unbind(1)):
            going = (time < lengths)[:, None]
            after, write, move = self.step(state, read)
            state = after.where(going, state)
            steps.append((write * going, move * going))
        return Scores(*(torch.stack(scores, dim=1) for scores in zip(*steps, strict=True)))

    def _with_noise(self, step: Step, noise: State) -> Step:
        return step[0] + noise, step[1], step[2]

    def extra_repr(self) -> str:
        return f"symbols={self.symbols!r}, hidden={self.hidden}"


def unroll(
    model: Controller,
    starts: State,
    reads: Int[Tensor, " step"],
    lengths: Int[Tensor, " batch"],
    noise: Float[Tensor, "step state"] | None = None,
) -> Step:
    """`model.step` along traces that lie end to end in `reads`; the results have a row a step.

    Trace i begins in `starts[i]` and has `lengths[i]` steps, at least one. `noise` is added to
    each next state.
    """
    places = torch.arange(len(reads)).split(lengths.tolist())
    by_time = pack_sequence(list(places), enforce_sorted=False)  # with the longest trace first
    state, steps = starts[by_time.sorted_indices], []
    for now in by_time.data.split(by_time.batch_sizes.tolist()):
        step = model.step(state[: len(now)], reads[now])
        steps.append(step if noise is None else model._with_noise(step, noise[now]))
        state = steps[-1][0]
    states, writes, moves = (torch.cat(part) for part in zip(*steps, strict=True))
    order = by_time.data.argsort()
    return states[order], writes[order], moves[order]


def checked_lengths(model: Controller, reads: Tensor, lengths: Tensor | None) -> Tensor:
    """The lengths of a batch of traces, by default all the same. A faulty batch is refused."""
    if reads.ndim != 2 or not reads.numel():
        raise BadInput(f"reads must have the shape [batch, time], not {list(reads.shape)}")
    (batch, time), last = reads.shape, len(model.symbols) - 1
    lengths = torch.full((batch,), time) if lengths is None else lengths
    if lengths.shape != (batch,):
        raise BadInput(f"lengths must be {batch} numbers from 0 to {time}")
    _require_within(reads, last, f"reads must be symbol indices from 0 to {last}")
    _require_within(lengths, time, f"lengths must be numbers from 0 to {time}")
    return lengths.long()


def _require_within(values: Tensor, most: int, message: str) -> None:
    within = (values.min() >= 0) & (values.max() <= most)
    if torch.compiler.is_exporting():  # there are no values yet, so the check joins the graph
        torch._assert_async(within, message)
    elif not within:
        raise BadInput(message)


def defining_class(model: Controller) -> type[Controller]:
    """The class that `model` has its `start` and `step` from, which decides if a kernel fits.

    Raises:
        BadInput: If a subclass overrides only `forward`, which the library never calls.
    """
    for owner in (model, *type(model).__mro__):
        if {"start", "step"} & set(vars(owner)):
            return owner if isinstance(owner, type) else Controller
        if "forward" in vars(owner):
            break
    raise BadInput(
        f"{type(model).__name__} has its own forward, but a network is run one symbol at a time; "
        "put the change in step, as dfst_lib.Controller describes"
    )


def check_shapes(model: Controller) -> None:
    """Try one step, and raise `BadInput` if `start` or `step` returns the wrong shapes."""
    name, batch = type(model).__name__, 3
    state = model.start(batch)
    if not isinstance(state, Tensor) or state.ndim != 2 or len(state) != batch:
        raise BadInput(f"{name}.start({batch}) should return a tensor of shape [{batch}, state]")
    step = model.step(state, torch.zeros(batch, dtype=torch.long, device=state.device))
    found = [list(getattr(t, "shape", ())) for t in (step if isinstance(step, tuple) else [step])]
    if found != (wanted := [list(state.shape), [batch, len(model.symbols)], [batch, len(MOVES)]]):
        raise BadInput(
            f"{name}.step should return the next state, the write scores and the move scores, "
            f"of shapes {wanted}, but returns {found}"
        )
