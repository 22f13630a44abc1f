"""AALpy's passive learners: fold the tree of the traces into a Mealy machine, with no gradients.

Both keep some states as settled (red) and try to merge their successors (blue) into them. RPNI
takes the first merge that contradicts no trace; EDSM takes the one with the most evidence.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from aalpy.learning_algs.general_passive.DataHandler import CountDataHandler
from aalpy.learning_algs.general_passive.GeneralizedStateMerging import run_GSM
from aalpy.learning_algs.general_passive.ScoreFunctionsGSM import (
    EDSM_frequency_score,
    EDSM_score,
    SimpleScoreCalculation,
)

from dfst_lib.errors import BadInput
from dfst_lib.exact.crystallize import spell_out
from dfst_lib.exact.merging import Machine, merge_greedily
from dfst_lib.grid.table import MOVES, AgentTable
from dfst_lib.grid.trace import Trace
from dfst_lib.tasks.base import Task
from dfst_studies.baselines.examples import dfst_traces
from dfst_studies.baselines.scoring import Learned, table_judge


def _visits(node: Any) -> int:
    return sum(sum(counts.values()) for counts in node.data.transition_count.values())


#: What counts as evidence for a merge: the states that it saves, or the steps that agree.
EVIDENCE = {"none": lambda _: None, "states": EDSM_score, "visits": EDSM_frequency_score}
#: Which blue states may be merged next: any, or only the first in some order.
ORDERS = {"any": None, "shortest": "short-lex", "busiest": lambda node: -_visits(node)}


@dataclass(frozen=True)
class Settings:
    evidence: str = "states"
    order: str = "any"
    least: int = 0  #: with less evidence than this for any merge, a blue state becomes red
    tidy: bool = False  #: finish with the greedy merging that ends crystallisation

    def __post_init__(self) -> None:
        for name, known in (("evidence", EVIDENCE), ("order", ORDERS)):
            if (value := getattr(self, name)) not in list(known):
                raise BadInput(f"{name} must be one of {', '.join(known)}, not {value!r}")
        if self.least and self.evidence == "none":
            raise BadInput("least is an amount of evidence, so evidence cannot be 'none'")


def merged_table(traces: Sequence[Trace], symbols: str, chosen: Settings) -> AgentTable:
    """The Mealy machine that AALpy finds, from what is read to what is done, as an agent table."""
    counted = chosen.evidence == "visits" or chosen.order == "busiest"
    root = run_GSM(
        [[(read, write + move) for read, write, move in zip(*t, strict=True)] for t in traces],
        output_behavior="mealy",
        data_format="io_traces",
        score_calc=SimpleScoreCalculation(score_function=EVIDENCE[chosen.evidence](chosen.least)),
        data_handler=CountDataHandler() if counted else None,
        node_order=ORDERS[chosen.order],
        consider_only_min_blue=chosen.order != "any",
        convert=False,
    )
    numbers = {node: number for number, node in enumerate(root.get_all_nodes())}
    machine = Machine.empty(len(numbers), len(symbols))
    for node, number in numbers.items():
        for read, (write, move), after in node.transition_iterator():
            action = symbols.index(write) * len(MOVES) + MOVES.index(move)
            machine.add(number, symbols.index(read), action, numbers[after])
    if chosen.tidy:
        machine = merge_greedily(machine, np.zeros((len(numbers), len(numbers))))
    return spell_out(machine, symbols)


def learn(task: Task, chosen: Settings, seed: int) -> Learned:
    data, started = dfst_traces(task.name, seed), time.process_time()
    table = merged_table(data.traces, data.symbols, chosen)
    seconds, judge = time.process_time() - started, table_judge(table, task)
    return Learned(judge, len(data.traces), task.train_size, len(table.rules), seconds, table=table)
