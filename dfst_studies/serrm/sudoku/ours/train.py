"""Train the network on its own guesses, at 9×9.

Each slot of the batch keeps a puzzle from update to update, and plays it much as the search will.
The solution says which digits are right, and whether a guess has gone wrong.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from dfst_lib.kernels.threads import one_fast_thread
from dfst_studies.neural.loop import History, fit
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.neural.plan import Plan
from dfst_studies.serrm.sudoku.data import Puzzles, rearranged
from dfst_studies.serrm.sudoku.ours.candidates import CYCLES, KINDS, candidates_of, groups_of
from dfst_studies.serrm.sudoku.ours.network import Deducer

SIDE, CELLS = 9, 81
ABSENT = -1e4  # the logit of a candidate that has been dropped


@dataclass(frozen=True)
class Practice(Plan):
    """How the network is trained. It makes an update after each of its steps."""

    recipe: Recipe
    slots: int = 16
    drop: float = 2e-3  #: a candidate less likely than this is dropped
    sure: float = 0.9  #: a cell is doubtful while no digit is this likely
    guessing: float = 0.4  #: the chance of a guess after a step
    helped: float = 0.5  #: the share of guesses that take the true digit, and not a sampled one
    alarm: float = 3.0  #: a wrong guess is taken back once the second head's logit is above this,
    most_wrong_steps: int = 14  #: or else after this many steps
    most_steps: int = 48  #: on one puzzle
    alarm_weight: float = 0.3  #: of the second head's loss


class Slots(nn.Module):
    """The puzzles in play. They are buffers, so that a checkpoint holds them."""

    def __init__(self, network: Deducer, plan: Practice) -> None:
        super().__init__()
        self.network, self.plan, shape = network, plan, (plan.slots, CELLS, SIDE)
        offsets = KINDS * CELLS * torch.arange(plan.slots)[:, None, None]
        self.groups = (torch.tensor(groups_of(SIDE)) + offsets).flatten(0, 1)
        self.solution = nn.Buffer(torch.zeros(shape, dtype=torch.bool))
        self.alive = nn.Buffer(torch.zeros(shape, dtype=torch.bool))
        self.state = nn.Buffer(torch.zeros(*shape, len(network.first)))
        #: where to go back to: before the first wrong guess, with that guess ruled out
        self.earlier_alive = nn.Buffer(self.alive.clone())
        self.earlier_state = nn.Buffer(self.state.clone())
        self.steps_left = nn.Buffer(torch.zeros(plan.slots, dtype=torch.long))
        self.wrong_steps = nn.Buffer(self.steps_left.clone())

    def step(self, candidates: Tensor, solutions: Tensor) -> Tensor:
        """The loss of one step. A slot that has finished first takes its new puzzle from these."""
        for slot in (self.steps_left <= 0).nonzero().flatten().tolist():
            self.alive[slot] = self.earlier_alive[slot] = candidates[slot]
            self.state[slot] = self.earlier_state[slot] = self.network.first
            self.solution[slot], self.steps_left[slot] = solutions[slot], self.plan.most_steps
        live, states = self.alive.flatten().nonzero()[:, 0], self.state.flatten(0, 2)
        state, groups = states.index_select(0, live), self.groups.index_select(0, live)
        for _ in range(CYCLES):
            state = self.network.cycle(state, groups)
        states.index_copy_(0, live, state.detach())
        heads = torch.cat([self.network.digit_head(state), self.network.alarm_head(state)], dim=1)
        heads = torch.full((len(states), 2), ABSENT).index_copy(0, live, heads)
        digits, alarms = heads.view(*self.alive.shape, 2).unbind(-1)
        log_chances = digits.log_softmax(-1)
        alarm = (alarms + log_chances.detach()).logsumexp((1, 2))
        wrong = (self.solution & ~self.alive).flatten(1).any(1)
        digit_loss = -(log_chances * (self.solution & ~wrong[:, None, None])).sum(-1).mean()
        alarm_loss = binary_cross_entropy_with_logits(alarm, wrong.float())
        self._play(log_chances.detach().exp(), alarm.detach(), wrong)
        return digit_loss + self.plan.alarm_weight * alarm_loss

    def _play(self, chances: Tensor, alarm: Tensor, wrong: Tensor) -> None:
        """Drop unlikely candidates. Then each slot may go back, finish, or guess."""
        plan, best = self.plan, chances.amax(-1)
        self.alive.logical_and_(chances >= plan.drop)
        self.steps_left.sub_(1)
        self.wrong_steps.add_(1).mul_(wrong)
        back = wrong & ((alarm > plan.alarm) | (self.wrong_steps >= plan.most_wrong_steps))
        doubtful = best < plan.sure
        self.steps_left.mul_(wrong | doubtful.any(1))
        guessing = ~back & doubtful.any(1) & (torch.rand(plan.slots) < plan.guessing)
        # Guessing only the likeliest cell says so little that contradictions seldom come to light.
        cells = ((best + torch.rand_like(best)) * doubtful).argmax(1)
        for slot in back.nonzero().flatten().tolist():
            self.alive[slot], self.state[slot] = self.earlier_alive[slot], self.earlier_state[slot]
        for slot in guessing.nonzero().flatten().tolist():
            cell, alive = int(cells[slot]), self.alive[slot]
            helped = not wrong[slot] and torch.rand(()) < plan.helped
            odds = self.solution[slot, cell] if helped else chances[slot, cell] * alive[cell]
            digit = int(torch.multinomial(odds.float(), 1))
            if not self.solution[slot, cell, digit] and alive[self.solution[slot]].all():
                self.earlier_alive[slot], self.earlier_state[slot] = alive, self.state[slot]
                self.earlier_alive[slot, cell, digit] = False
            alive[cell] = one_hot(torch.tensor(digit), SIDE)


def train(
    puzzles: Puzzles, plan: Practice, seed: int, checkpoint: Path | None = None
) -> tuple[Deducer, History]:
    """A network trained on shuffles of these 9×9 puzzles, on one thread."""
    torch.manual_seed(seed)
    slots = Slots(Deducer(), plan)

    def batches(_: int, rng: np.random.Generator) -> list[np.ndarray]:
        chosen = puzzles.take(rng.integers(len(puzzles.grids), size=plan.slots))
        return [candidates_of(grids) for grids in rearranged(chosen, rng)]

    with one_fast_thread():
        history = fit(
            slots, slots.step, batches, plan.recipe, seed=seed, checkpoint=checkpoint, mixed=False
        )
    return slots.network, history
