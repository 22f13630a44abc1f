"""What Sudoku, mazes and ARC share: deep supervision, prediction, and the settings of a run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice, repeat
from typing import Any, TypedDict

import numpy as np
import torch
from jaxtyping import Float, UInt8
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from dfst_studies.neural.loop import Batches, History, can_compile, fit, mixed_precision
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.neural.plan import Plan
from dfst_studies.serrm.model import SERRM, Architecture, Recurrent, Step
from dfst_studies.serrm.variants import Chunked, Neighbours

#: Prediction takes as many grids at once as have this many (symbol, cell) pairs, or else one.
TOKENS_AT_ONCE = {"cpu": 8_000, "cuda": 500_000}
COMPILE_FROM = 1000  # updates; a shorter run does not repay the compiler's time
WEIGHTS, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"  # in a job's folder
MOST_SEQUENCES = 60_000  # a GPU's attention kernels take fewer than 2¹⁶ at once


@dataclass(frozen=True)
class Supervision:
    """How long a slot of the batch keeps its example, and what is scored."""

    steps: int = 16  #: the most steps on one example
    stop: float = 0.05  #: the chance of stopping after any step
    stop_solved: float = 0.0  #: ours: that chance once the answer is right
    stablemax: bool = True  #: whether the loss uses `log_stablemax` in place of log-softmax
    ignore: int = -1  #: cells with this target are padding
    explore: float = 0.1  #: how often a model that halts itself must take a random least length
    task_rate: float = 0.01  #: the learning rate of the task embeddings' sign-SGD
    task_decay: float = 0.3


def log_stablemax(logits: Tensor) -> Tensor:
    """Like log-softmax, but with 1 + x above zero and 1/(1 − x) below in place of exp(x)."""
    above, below = logits.clamp(min=0).log1p(), logits.clamp(max=0).neg().log1p()
    return torch.where(logits >= 0, above, -below).log_softmax(-1)


class Slots(nn.Module):
    """Deep supervision: each place in the batch keeps its example and state for several updates."""

    grids: Tensor
    targets: Tensor
    tasks: Tensor
    state: Tensor
    age: Tensor  #: the steps taken; 0 in a slot that is free
    least: Tensor  #: the steps that a model which halts itself must take

    def __init__(self, model: Recurrent, supervision: Supervision, like: Tensor) -> None:
        super().__init__()
        self.model, self.supervision = model, supervision
        for name in ("grids", "targets"):
            self.register_buffer(name, torch.zeros_like(like, dtype=torch.long))
        for name in ("tasks", "age", "least"):
            self.register_buffer(name, self.grids.new_zeros(len(like)))
        with torch.no_grad():
            state = model.start(model.embed(self.grids, self.tasks))
        self.register_buffer("state", state.contiguous().clone())

    def _refilled(self, kept: Tensor, fresh: Tensor) -> Tensor:
        free = (self.age == 0).view(-1, *[1] * (kept.ndim - 1))
        return torch.where(free, fresh.to(kept.dtype), kept)

    def _update_tasks(self, gradient: Float[Tensor, "batch symbol position width"]) -> None:
        """Sign-SGD on the rows in use. A row's gradient is summed over the slots that share it."""
        rule, table = self.supervision, self.model.get_buffer("task_table")
        by_slot = torch.cat([gradient.float().sum(axes) for axes in ((1, 2), (2, 3))], -1)
        by_task = (self.tasks[:, None] == self.tasks).float() @ by_slot
        decayed = table[self.tasks] * (1 - rule.task_rate * rule.task_decay)
        table.index_copy_(0, self.tasks, decayed - rule.task_rate * by_task.sign())

    def _step(self, embedded: Tensor, *more: Tensor) -> Step:
        """Step every slot, the free ones from the start. `more` goes to the model's `step`."""
        state = self._refilled(self.state, self.model.start(embedded)).to(embedded.dtype)
        return self.model.step(state, embedded, self.grids.shape[1:], *more)

    def forward(self, grids: Tensor, targets: Tensor, tasks: Tensor | None = None) -> Tensor:
        """Give the free slots these examples, take one step in every slot, and return its loss."""
        model, rule = self.model, self.supervision
        for kept, fresh in ((self.grids, grids), (self.targets, targets), (self.tasks, tasks)):
            if fresh is not None:
                kept.copy_(self._refilled(kept, fresh))
        embedded = model.embed(self.grids, self.tasks)
        if model.shape.tasks and embedded.requires_grad:
            embedded.register_hook(self._update_tasks)
        state, logits, halt = self._step(embedded)
        self.state.copy_(state.detach())

        scored = self.targets != rule.ignore
        scores = log_stablemax(logits) if rule.stablemax else logits.log_softmax(-1)
        costs = -scores.gather(-1, self.targets.clamp(min=0)[..., None])[..., 0] * scored
        loss = (costs.sum((1, 2)) / scored.sum((1, 2)).clamp(min=1)).mean()
        solved = ((logits.argmax(-1) == self.targets) | ~scored).flatten(1).all(1)
        if halt is not None:
            loss = loss + 0.5 * binary_cross_entropy_with_logits(halt, solved.to(halt.dtype))
        self._free_finished_slots(solved, halt)
        return loss

    def _free_finished_slots(self, solved: Tensor, halt: Tensor | None) -> None:
        rule, luck = self.supervision, torch.rand(len(solved), device=solved.device)
        if halt is None:
            stops = (luck < rule.stop) | (solved & (luck < rule.stop_solved))
        else:
            least = torch.randint_like(self.least, 2, max(rule.steps, 2) + 1)
            self.least.copy_(self._refilled(self.least, least * (luck < rule.explore)))
            stops = (halt > 0) & (self.age + 1 >= self.least)
        self.age.add_(1).mul_(~stops & (self.age < rule.steps))


def train(
    model: Recurrent,
    batches: Batches,
    recipe: Recipe,
    supervision: Supervision,
    *,
    device: str = "cpu",
    compiled: bool = False,
    make_slots: Callable[[Any, Supervision, Tensor], Slots] = Slots,
    **options: Any,
) -> History:
    """Move `model` to `device` and train it, with an update after each step. `options` go to `fit`.

    A batch is (grids, targets) or (grids, targets, tasks), always of one shape. It offers each
    slot an example, and only the free slots take theirs.
    """
    model.to(device)
    if compiled:
        model.compile_blocks()
    like = torch.as_tensor(batches(0, np.random.default_rng(0))[0]).to(device)
    slots = make_slots(model, supervision, like)
    return fit(slots, slots, batches, recipe, device=device, **options)


def doubling(most: int) -> list[int]:
    """1, 2, 4, ... up to `most`: the numbers of steps after which a study scores a model."""
    return [2**power for power in range(most.bit_length())]


def _answers(
    model: Recurrent,
    grids: Tensor,
    embedded: Tensor,
    among: slice,
    settle: float,
) -> Iterator[Tensor]:
    """The answers after each step, without end. Only the grids still `active` take a step."""
    state, answers = model.start(embedded), torch.full_like(grids, -1, dtype=torch.long)
    active = torch.arange(len(grids), device=grids.device)
    while len(active):
        state, logits, _ = model.step(state, embedded, grids.shape[1:])
        before, latest = answers[active], logits[..., among].argmax(-1) + among.start
        yield answers.index_copy_(0, active, latest)
        if settle:
            unsure = logits[..., among].softmax(-1).amax(-1) < settle
            going = (unsure | (latest != before)).flatten(1).any(1)
            active, state, embedded = active[going], state[going], embedded[going]
    yield from repeat(answers)


@torch.no_grad()
def predict(
    model: Recurrent,
    grids: Tensor | np.ndarray,
    steps: Sequence[int] = (16,),
    tasks: Tensor | np.ndarray | None = None,
    *,
    symbols: int = 0,
    among: slice = slice(0, None),
    settle: float = 0.0,
) -> UInt8[np.ndarray, "steps grid row column"]:
    """Each cell's likeliest symbol `among` some, after each of `steps`, in ascending order.

    With `settle`, an answer is final once a step leaves it as it was and the model gives each of
    its cells at least that probability.
    """
    device = next(model.eval().parameters()).device
    grids = torch.as_tensor(grids).to(device)
    which = None if tasks is None else torch.as_tensor(tasks).to(device)
    count, cells = symbols or model.shape.symbols, grids.shape[1:].numel()
    fitting = TOKENS_AT_ONCE[device.type] // (count * cells)
    at_once = max(min(fitting, MOST_SEQUENCES // (cells + model.shape.prefix)), 1)
    found = grids.new_empty(len(steps), *grids.shape, dtype=torch.uint8)
    with mixed_precision(device):
        for start in range(0, len(grids), at_once):
            part = slice(start, start + at_once)
            some = None if which is None else which[part]
            embedded = model.embed(grids[part], some, symbols)
            unrolled = _answers(model, grids[part], embedded, among, settle)
            for step, answers in enumerate(islice(unrolled, max(steps)), 1):
                if step in steps:
                    found[steps.index(step), part] = answers
    return found.cpu().numpy()


@dataclass(frozen=True)
class GridPlan(Plan):
    """How a network is trained on mazes or on ARC: all but its data and its seed."""

    shape: Architecture
    recipe: Recipe
    supervision: Supervision
    batch: int
    chunk: int = 0  #: if not 0, the model is `Chunked`
    neighbours: bool = False  #: if so, it is our `Neighbours`
    gain: float = 1.0  #: ours: scales each sublayer's initial output weights
    test_steps: int = 16

    def model(self, seed: int, tasks: int = 0) -> SERRM:
        """An untrained model, with this many rows of task embeddings."""
        torch.manual_seed(seed)
        shape = replace(self.shape, tasks=tasks)
        kind = Neighbours if self.neighbours else SERRM
        model = Chunked(shape, self.chunk) if self.chunk else kind(shape)
        for name, weight in model.named_parameters():
            if name.endswith(("out.weight", "down.weight")):
                weight.detach().mul_(self.gain)
        return model

    def train(self, model: SERRM, batches: Batches, device: str, **options: Any) -> History:
        """Train `model` in place. `options` are those of `fit`."""
        compiled = can_compile(device) and self.recipe.steps >= COMPILE_FROM and not self.chunk
        options |= {"compiled": compiled, "replay": not self.chunk}
        return train(model, batches, self.recipe, self.supervision, device=device, **options)


def paper_plan(shape: Architecture, recipe: Recipe, batch: int, ignore: int = -1) -> GridPlan:
    """What the paper's maze and ARC runs share. Chunks let their batches fit on one GPU."""
    recipe = replace(recipe, optimizer="adam-atan2", clip=0, warm_up=2000, average=0.999)
    return GridPlan(replace(shape, cycles=4), recipe, Supervision(16, 0.1, ignore=ignore), batch, 8)


def size_of(model: nn.Module) -> int:
    """The number of weights."""
    return sum(weight.numel() for weight in model.parameters())


class Summary(TypedDict):
    """What every record of training holds."""

    parameters: int
    history: dict[str, Any]  #: the fields of a `History`


def summary(model: nn.Module, history: History) -> Summary:
    """A model's size and its training history, for a record."""
    return {"parameters": size_of(model), "history": asdict(history)}
