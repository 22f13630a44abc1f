from pathlib import Path

import numpy as np
import pytest
import torch

from dfst_lib import get_task, reproduce
from dfst_lib.learn.data import expert_traces
from dfst_studies.harness.registry import study_jobs
from dfst_studies.neural import loop
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.zero import agent
from dfst_studies.zero.data import Run, all_problems
from dfst_studies.zero.english import SYMBOLS
from dfst_studies.zero.gpt2 import TrimmedGPT2
from dfst_studies.zero.jobs import adjusted
from dfst_studies.zero.kernels import wanted_logits
from dfst_studies.zero.model import Transformer
from dfst_studies.zero.pretraining import arithmetic_perplexity, english_perplexity
from dfst_studies.zero.study import SMALL, TRIMMED_TRAINING
from dfst_studies.zero.train import IGNORED, Exam, complete, learn

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif("not torch.cuda.is_available()"))]


def recipe(steps):
    return Recipe(**adjusted(SMALL, steps)["recipe"])


def tiny_gpt2(seed=0):
    return TrimmedGPT2(seed, width=64, layers=2, heads=2)


def weights(model):
    return torch.cat([weight.detach().flatten() for weight in model.parameters()])


@pytest.fixture
def float32(monkeypatch):
    monkeypatch.setattr(loop, "_cpu_has_bfloat16", lambda: False)


@pytest.mark.parametrize("device", DEVICES)
def test_the_loss_falls(device):
    model = Transformer().to(device)
    losses = learn(Run(8), model, recipe(10), device, batch=8, rounds=2, most=5)["losses"]
    assert losses[1] < losses[0]


@pytest.mark.parametrize(("seed", "batch"), [(0, 1), (1, 7), (2, 64)])
@pytest.mark.parametrize("network", [Transformer, tiny_gpt2])
def test_sharing_prefixes_changes_neither_logits_nor_gradients(network, seed, batch):
    model = network(seed)
    with torch.no_grad():
        for weight in model.parameters():
            weight.mul_(5)  # so that attention is far from even
    exam, places = Exam(model, 10, "cpu"), Run(seed=seed).batches(1, batch)[0]
    places = np.append(places, [0, 1, 0])  # the shortest problems, one of them twice
    tokens, wanted = exam.inputs[places], exam.targets[places] != IGNORED
    fast, plain = (
        (logits, *torch.autograd.grad(logits.sin().mean(), [*model.parameters()]))
        for logits in (wanted_logits(model, tokens, wanted), model(tokens)[wanted])
    )
    torch.testing.assert_close(fast, plain, atol=2e-5, rtol=1e-3)


def test_runs_that_share_their_early_steps_end_as_if_trained_apart(monkeypatch):
    settings = Recipe(**adjusted(TRIMMED_TRAINING, 6)["recipe"])

    def trained(examples, **options):
        model = tiny_gpt2()
        learn(Run(examples=examples), model, settings, batch=8, rounds=2, most=5, late=2, **options)
        return weights(model)

    apart = [trained(0), trained(1024)]
    steps, step = [], TrimmedGPT2.optimizer_class.step
    monkeypatch.setattr(TrimmedGPT2.optimizer_class, "step", lambda *a: steps.append(step(*a)))
    shared = [
        trained(count, checkpoint=Path(f"run{count}"), early_checkpoint=Path("early/steps"))
        for count in (0, 1024)
    ]
    assert len(steps) == 4 + 2 + 2
    assert all(map(torch.equal, apart, shared)) and not torch.equal(*shared)


def test_the_test_set_has_no_effect_on_the_weights(monkeypatch):
    models, splits = [Transformer(), Transformer()], Run.splits
    learn(Run(8), models[0], recipe(2), batch=8, most=5)
    monkeypatch.setattr(Run, "splits", lambda run: splits(run) | {"test": np.arange(2000)})
    learn(Run(8), models[1], recipe(2), batch=8, most=5)
    assert torch.equal(*map(weights, models))


def test_marking_in_one_pass_is_greedy_decoding(float32):
    model, run = Transformer(), Run(8)
    outcome = learn(run, model, recipe(25), batch=16, rounds=2, most=120)
    problems = [all_problems(8)[place] for place in run.splits()["validation"][-120:]]
    greedy = [complete(model, problem.question) == problem.answer for problem in problems]
    marks = Exam(model, 8, "cpu").right(run.splits()["validation"][-120:])
    assert marks.tolist() == greedy and 0 < sum(greedy) < 120
    assert outcome["validation"] == round(np.mean(greedy), 4) and not outcome["counts"]
    assert sum(total for _, total in outcome["test_by_kind"].values()) == 2 * 120


def test_only_the_answer_and_its_end_are_trained_on():
    model = Transformer()
    assert round(len(weights(model)), -5) == 800_000
    place = [*map(str, all_problems(10))].index("4+6=10")
    targets = Exam(model, 10, "cpu").targets[place].tolist()
    assert "".join("." if t == IGNORED else SYMBOLS[t] for t in targets) == "...10\n...."


def test_a_model_that_knows_nothing_is_as_perplexed_as_there_are_symbols():
    model = Transformer()
    torch.nn.init.zeros_(model.embed_symbol)
    assert arithmetic_perplexity(model, 20, "cpu") == pytest.approx(len(SYMBOLS))
    assert english_perplexity(model, "some text " * 99, 500, "cpu") == pytest.approx(len(SYMBOLS))


def test_pretraining_on_a_users_text_is_real_and_has_its_own_records():
    Path("mine").mkdir()
    Path("mine/cats.txt").write_text("The cat sat on 1 mat. " * 2000)
    (record,) = reproduce("zero", only="*english*", data="mine")
    perplexity = record["outcome"]["perplexity"]
    assert perplexity["filtered"] < 10 < 50 < perplexity["arithmetic"]
    assert "mine" not in str(record) and record["outcome"]["score"]["test"] == 0
    names = [{job.name for job in study_jobs("zero", "full", data=d)} for d in (None, "mine")]
    assert names[0].isdisjoint(names[1])


def test_the_dfsts_clean_traces_have_no_zero_and_the_chosen_ones_complete_them():
    found, expert = agent.inputs(0), get_task("add10").table
    clean = expert_traces(expert, found.clean)
    assert all("0" not in trace.read + trace.write for trace in clean.traces)
    assert all("0" in f"{r.state}{r.read}{r.write}" for r in clean.coverage.missing)
    assert not agent.coverage(found.clean + found.chosen).missing


def test_a_dfst_that_never_saw_zero_is_refuted():
    (record,) = reproduce("zero", only="dfst-*")
    outcome = record["outcome"]
    assert outcome["verdict"] == "refuted"
    assert outcome["exact_right"]["with"] == 0 < outcome["exact_right"]["without"]
