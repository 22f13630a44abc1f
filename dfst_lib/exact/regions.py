"""Search for regions that hold a softmax DFST's state at every step of every walk.

A region is every distribution that is at least a vector `floor`. What the floor leaves of the
total of 1, the slack, may lie on any unit. So a linear function of the state is greatest with all
the slack on one unit, and that bounds each difference between two scores or two logits.

Nothing here is trusted: `network_checker` does the sums again, and explains the allowances for
rounding. For weights of ordinary size ours are larger, so that it accepts what we find.
"""

from collections import deque
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.exact.search import MAX_BLOCKS, Search, Steps
from dfst_lib.grid.table import MOVES, AgentTable, Rule
from dfst_lib.model.softmax import SoftmaxDFST

LEADING = 0.1  # states whose units above this share differ get separate regions
LOST = 2.0**-12  # taken from each share at each step, for rounding
WIDENING = 0.02  # lower a floor by this much more of the slack than needed, so the search ends
MAX_VISITS = 50_000

Floor = NDArray[np.float64]


class Node(NamedTuple):
    """Where the expert and its grammar are, and which units lead in the network's state."""

    expert_state: str
    position: int
    units: tuple[int, ...]


class Bounds:
    """What one step of the network can do anywhere in a region."""

    def __init__(self, network: SoftmaxDFST) -> None:
        self.symbols, self.hidden = network.symbols, network.hidden
        self.weights = network.stacked().numpy(force=True).astype(np.float64)
        self.rounding = (6 * self.hidden + 16) * 2.0**-24 * np.abs(self.weights).max() + 0.01
        moves = self.hidden + len(self.symbols)
        self.parts = slice(self.hidden), slice(self.hidden, moves), slice(moves, None)
        self._steepest = cache(self._steepest_rise)

    def _steepest_rise(self, read: int, part: int, index: int) -> Floor:
        weights = self.weights[read, :, self.parts[part]]
        return (weights - weights[:, index, None]).max(axis=0)

    def _leads(self, outputs: Floor, slack: float, read: int, part: int, index: int) -> Floor:
        """The most by which each output of a part can exceed the one at `index`; 0 for itself."""
        outputs = outputs[self.parts[part]]
        leads = outputs - outputs[index] + slack * self._steepest(read, part, index) + self.rounding
        leads[index] = 0
        return leads

    def step(self, floor: Floor, rule: Rule) -> Floor | None:
        """A floor for the next state, or None unless the rule's action is sure to win."""
        read, units, slack = self.symbols.index(rule.read), floor.nonzero()[0], 1 - floor.sum()
        outputs = floor[units] @ self.weights[read, units]
        for part, index in (1, self.symbols.index(rule.write)), (2, MOVES.index(rule.move)):
            if (self._leads(outputs, slack, read, part, index) >= 0).sum() > 1:
                return None
        logits, after = outputs[: self.hidden], np.zeros(self.hidden)
        for unit in np.flatnonzero(logits > logits.max() + np.log(4 * LOST)).tolist():
            leads = self._leads(outputs, slack, read, 0, unit)
            after[unit] = 1 / np.exp(leads.clip(-20, 20)).sum() - LOST
        return np.where(after > 2 * LOST, after, 0)


@np.errstate(all="ignore")  # huge weights overflow; the checker then refuses what we find
def find_regions(
    network: SoftmaxDFST, expert: AgentTable, grammar: WalkGrammar
) -> Search[dict[Node, Floor]]:
    """Follow the walks that the grammar and the expert allow, widening regions until they close."""
    bounds, start = Bounds(network), Node(expert.start, 0, (0,))
    floors = {start: np.eye(network.hidden)[0]}
    found, blocked = Search(expert, grammar, floors), set[tuple[object, Rule]]()
    queue, visits = deque([start]), 0
    waiting: dict[Node, Steps] = {start: None}  # each with the walk that last widened it
    while queue and len(blocked) < MAX_BLOCKS:
        floor, before = floors[node := queue.popleft()], waiting.pop(node)
        visits += 1
        for rule, target in found.allowed(node.expert_state, node.position):
            after = bounds.step(floor, rule) if visits < MAX_VISITS else None
            if after is None and (node.units, rule) not in blocked:
                blocked.add((node.units, rule))
                action = f"write {rule.write} and move {rule.move}"
                found.block((before, rule), f", and is not sure to {action} as the expert does")
            if after is None or rule.halts:
                continue
            reached = Node(rule.next_state, target, tuple(np.flatnonzero(after > LEADING).tolist()))
            if (known := floors.get(reached)) is not None:
                if (known <= after).all():
                    continue
                wider = after * (1 - WIDENING * (1 - after.sum()))
                after = np.where(known <= after, known, wider)
            floors[reached] = after
            if reached not in waiting:
                queue.append(reached)
                waiting[reached] = before, rule
    return found
