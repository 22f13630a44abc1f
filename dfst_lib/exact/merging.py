"""Merge the states of a partial transducer for as long as no two actions clash."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Machine:
    """A transducer under construction. -1 marks what has not been seen."""

    action: np.ndarray  #: [state, read]
    next: np.ndarray  #: [state, read]
    parent: list[int]  #: a union-find forest; only its roots' rows count

    @classmethod
    def empty(cls, states: int, symbols: int) -> "Machine":
        return cls(np.full((states, symbols), -1), np.full((states, symbols), -1), [*range(states)])

    def copy(self) -> "Machine":
        return Machine(self.action.copy(), self.next.copy(), self.parent.copy())

    def find(self, state: int) -> int:
        while self.parent[state] != state:
            state = self.parent[state]
        return int(state)

    def add(self, state: int, read: int, action: int, after: int) -> bool:
        """Take in an observed step. False if it clashes, which leaves the machine unusable."""
        state = self.find(state)
        if self.action[state, read] not in (-1, action):
            return False
        self.action[state, read] = action
        if self.next[state, read] < 0:
            self.next[state, read] = after
        return after < 0 or self.merge(self.next[state, read], after)

    def merge(self, first: int, second: int) -> bool:
        """Make two states one, and likewise their successors. False on a clash, as for `add`."""
        pending = [(first, second)]
        while pending:
            keep, drop = sorted(map(self.find, pending.pop()))
            if keep == drop:
                continue
            ours, theirs = self.action[keep], self.action[drop]
            if ((ours >= 0) & (theirs >= 0) & (ours != theirs)).any():
                return False
            both = (self.next[keep] >= 0) & (self.next[drop] >= 0)
            pending += zip(self.next[keep, both], self.next[drop, both], strict=True)
            self.parent[drop] = keep
            np.maximum(ours, theirs, out=ours)
            np.maximum(self.next[keep], self.next[drop], out=self.next[keep])
        return True


def _evidence(machine: Machine, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of states: whether their actions clash, and how many rules they share.

    Merging two states forces their successors to merge, so we add what the best pair of those
    shares. Without that, a state with few known rules is often merged with the wrong one.
    """
    clash = np.zeros((len(roots), len(roots)), dtype=np.bool_)
    shared = np.zeros(clash.shape, dtype=np.int64)
    for actions in machine.action[roots].T:
        both = (actions >= 0)[:, None] & (actions >= 0)
        clash |= both & (actions[:, None] != actions)
        shared += both
    np.fill_diagonal(shared, 0)
    place = np.searchsorted(roots, [machine.find(state) for state in range(len(machine.parent))])
    forced = np.zeros_like(shared)
    for following in machine.next[roots].T:
        after = place[following]
        loops = after == np.arange(len(roots))
        counts = (following >= 0)[:, None] & (following >= 0) & ~(loops[:, None] & loops)
        np.maximum(forced, shared[np.ix_(after, after)] * counts, out=forced)
    return clash, shared + forced


def merge_greedily(machine: Machine, similarity: np.ndarray) -> Machine:
    """Merge the compatible pair that shares the most rules, ties by similarity, until none is."""
    clashing = np.tri(len(similarity), dtype=np.bool_)  # merging only ever adds to the clashes
    while True:
        roots = np.array([state for state, up in enumerate(machine.parent) if state == up])
        grid, (clash, shared) = np.ix_(roots, roots), _evidence(machine, roots)
        clashing[grid] |= clash
        pairs = np.nonzero(~clashing[grid])
        order = np.lexsort((-similarity[grid][pairs], -shared[pairs]))
        for first, second in zip(roots[pairs[0][order]], roots[pairs[1][order]], strict=True):
            if (trial := machine.copy()).merge(first, second):
                machine = trial
                break
            clashing[first, second] = True
        else:
            return machine
