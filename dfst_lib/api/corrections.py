"""When a walk blocks a proof, ask the expert what it does there, and learn from that too."""

from dataclasses import replace

from dfst_lib.exact.certificate import grammar_of
from dfst_lib.exact.crystallize import Crystal, NotCrystalline, extract_table
from dfst_lib.exact.search import search
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.planning import PLANS, Say
from dfst_lib.learn.rounds import BaseTrainer
from dfst_lib.tasks.base import Task

MAX_ROUNDS = 30


def learn_from_corrections(
    crystal: Crystal, task: Task, trainer: BaseTrainer, most: int, say: Say
) -> tuple[Crystal, Dataset]:
    """Retrain with blocking walks added, until none is left or `most` have been added.

    Each walk carries the expert's actions, so enough of them would simply copy the expert.
    """
    data, config, kind = trainer.data, trainer.config, trainer.kind
    grammar, original = grammar_of(task), len(data.traces)
    for attempt in range(MAX_ROUNDS):
        room = most - (len(data.traces) - original)
        walks = [block.walk for block in search(crystal.table, task.table, grammar).blocks[:room]]
        if not walks:
            break
        say(f"asking the expert about {len(walks)} blocking walk(s), and training again")
        larger = Dataset([*data.traces, *walks], data.symbols)
        # A walk shows its rule once, so it is repeated until it weighs in the batches.
        asked = list(larger.traces[original:])
        weighted = Dataset([*larger.traces, *asked * (original // (2 * len(asked)))], data.symbols)
        reseeded = replace(config, seed=(config.seed + attempt) % 2**32)
        network = PLANS[kind.trained_as].trainer(reseeded, weighted, kind).trained()
        try:
            with one_fast_thread():
                crystal, data = extract_table(network, larger.traces), larger
        except NotCrystalline as error:
            say(f"that round is dropped: {error}")
    return crystal, data
