"""Read a table off a trained network, from the network and its training traces alone.

Nothing here imports a task: the expert's table, its states and its grammar stay unseen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from dfst_lib.errors import DFSTError
from dfst_lib.exact.merging import Machine, merge_greedily
from dfst_lib.grid.table import MOVES, AgentTable, Rule
from dfst_lib.grid.trace import Trace
from dfst_lib.kernels.packed import PackedTraces
from dfst_lib.kernels.product import Floats
from dfst_lib.kernels.runners import count_wrong_steps, hidden_states
from dfst_lib.model.controller import Controller

THRESHOLDS = (0.8, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998, 0.999)
TRIES = 4
MAX_CLUSTERS = 2000


class NotCrystalline(DFSTError):
    """The network's states do not behave like those of a finite table."""


@dataclass(frozen=True)
class Crystal:
    """A table, and how it came out of the network."""

    table: AgentTable
    threshold: float  #: the cosine at which hidden states were clustered
    clusters: int  #: before any were merged


def cluster_and_fold(
    model: Controller, data: PackedTraces, threshold: float
) -> tuple[Machine, Floats] | None:
    """Cluster the hidden states into a machine's states. Return it, and the clusters' centres.

    A state joins the nearest cluster so far, or founds one if no cosine reaches `threshold`.
    Returns None if one cluster acts in two ways on a symbol, or if there are too many clusters.
    """
    symbols, centres = len(data.symbols), np.zeros((0, model.start(1).shape[1]), dtype=np.float32)
    machine, known = Machine.empty(MAX_CLUSTERS, symbols), set[int]()
    shape = MAX_CLUSTERS, symbols, symbols, len(MOVES), MAX_CLUSTERS + 1
    for states, steps, lasts, _ in hidden_states(model, data):
        cosines = states @ centres.T
        strays = states[cosines.max(axis=1, initial=-1) < threshold]
        while len(strays):
            if len(centres) == MAX_CLUSTERS:
                return None
            centres = np.vstack([centres, strays[:1]])
            strays = strays[1:][strays[1:] @ strays[0] < threshold]
        if cosines.shape[1] < len(centres):
            cosines = states @ centres.T
        labels = cosines.argmax(axis=1)
        following = np.roll(labels, -1)
        following[lasts] = -1  # no state is seen after a trace's last step
        new = set(np.ravel_multi_index((labels, *steps, following + 1), shape).tolist()) - known
        known |= new
        for code in sorted(new):
            state, read, write, move, after = map(int, np.unravel_index(code, shape))
            if not machine.add(state, read, write * len(MOVES) + move, after - 1):
                return None
    count = len(centres)
    return Machine(machine.action[:count], machine.next[:count], machine.parent[:count]), centres


def spell_out(machine: Machine, symbols: str) -> AgentTable:
    """The table, with states numbered breadth first."""
    order, rules = [0], []  # the start founded the first cluster
    for number, state in enumerate(order):
        for read in np.flatnonzero(machine.action[state] >= 0):
            write, move = divmod(machine.action[state, read], len(MOVES))
            after = machine.next[state, read]
            if (after := machine.find(after) if after >= 0 else state) not in order:
                order.append(after)
            names = str(number), str(order.index(after))
            rules.append(Rule(names[0], symbols[read], symbols[write], MOVES[move], names[1]))
    return AgentTable(rules, symbols)


def _crystals(model: Controller, data: PackedTraces) -> Iterator[Crystal]:
    for threshold in THRESHOLDS:
        if folded := cluster_and_fold(model, data, threshold):
            machine, centres = folded
            table = spell_out(merge_greedily(machine, centres @ centres.T), model.symbols)
            yield Crystal(table, threshold, len(centres))


def extract_table(model: Controller, traces: Sequence[Trace], require_fit: bool = True) -> Crystal:
    """Cluster the hidden states, fold the clusters into a table, and merge what is compatible.

    Of the few loosest thresholds that fold without a clash, the one with the fewest states wins.
    `require_fit=False` goes ahead on a network that gets its traces wrong. It is for controls.
    """
    data = PackedTraces(traces, model.symbols)
    if require_fit and (wrong := count_wrong_steps(model, data)):
        raise NotCrystalline(
            f"the network is undertrained: it gets {wrong:,} of its {data.steps.shape[1]:,} "
            "training steps wrong; train it for more steps, or wider"
        )
    if not (found := list(islice(_crystals(model, data), TRIES))):
        raise NotCrystalline(
            "the network's hidden states form no clusters that fold into a table; "
            "it is undertrained, so train it for more steps"
        )
    return min(found, key=lambda crystal: len(crystal.table.states))
