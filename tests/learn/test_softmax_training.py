"""What is particular to training a softmax DFST: walks, restarts and regrowth."""

from collections import deque

import torch

from dfst_lib import get_task, prove, traces, train
from dfst_lib.learn.planning import new_trainer
from dfst_lib.learn.regrowth import regrow
from dfst_lib.learn.walks import random_walks, walk
from dfst_lib.model.softmax import SoftmaxDFST

ADD2 = get_task("add2")


def test_random_walks_are_the_experts_and_show_every_rule():
    table, shown = ADD2.table, set()
    for trace in random_walks(table, 600, seed=0):
        assert trace == walk(table, trace.read)
        state = table.start
        for read in trace.read:
            shown.add(rule := table.rules[state, read])
            state = rule.next_state
    assert shown == set(table.rows)


def test_a_restart_forgets_the_weights_and_a_further_cycle_does_not():
    def second_cycle(restart):
        settings = {"steps": 2, "rate": 1e-6, "restart": restart, "cycles": 2}
        trainer = new_trainer(ADD2, traces(ADD2, samples=5), SoftmaxDFST, **settings)
        last = deque(trainer.run(good=lambda _: False), maxlen=1)[0]
        return (last.tensors["weights.A"] - trainer.start.tensors["weights.A"]).abs().max()

    assert second_cycle(0) < 1e-3 < 0.1 < second_cycle(1)


def test_a_blend_gets_a_unit_that_acts_as_it_did():
    network, read = SoftmaxDFST("λ1", 4), torch.tensor([1])
    network.head.data.normal_()
    network.A.data[4:] = torch.tensor([-3.0, 0, 0, -3])[:, None]  # 1 leads to units 1 and 2 alike
    blend, *_ = network.step(network.start(1), read)
    _, *before = network.step(blend, read)
    regrow(network, blend.detach())
    state, *_ = network.step(network.start(1), read)
    assert state[0, 3] > 0.85
    torch.testing.assert_close(network.step(state, read)[1:], tuple(before), atol=1e-3, rtol=0)


def test_every_walk_gives_a_proof_with_no_grammar_and_is_remembered(dfst):
    run = train("add2", "run", every_walk=True, steps=8000, eval_digits=3)
    assert run.verdict.verdict == "proved" and run.verdict.walks == len(run.data.walks)
    assert "with no grammar" in dfst("check", "run/exact").out
    assert (
        train(out="run", resume=True, eval_digits=3).verdict.certificate == run.verdict.certificate
    )
    blocked = prove("add2-exact", every_walk=True)
    assert blocked.verdict == "unknown" and "to try next: train with --every-walk" in str(blocked)
