from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib import get_task, load_model
from dfst_lib.errors import BadInput
from dfst_lib.exact.prove import prove_table
from dfst_lib.grid.run import trace_table
from dfst_lib.kernels.runners import runner_for
from dfst_studies.baselines import automata, examples, neural_gpu, transformer
from dfst_studies.baselines.learners import learn

ADD2, ADD10 = get_task("add2"), get_task("add10")


@given(
    st.sampled_from(["add2", "add10", "mult2", "mult10"]), st.integers(1, 30), st.integers(0, 99)
)
def test_the_targets_are_the_tasks_answers(name, length, seed):
    task = get_task(name)
    texts = [task.sample(np.random.default_rng(seed), length), list(task.hard_inputs(length))[-1]]
    digits, _ = examples.worked(task, examples.pairs_of(task, texts))
    for text, row in zip(texts, digits, strict=True):
        assert task.read_answer("".join(map(str, row[::-1]))) == task.answer(text)


def test_trace_learners_get_the_traces_of_the_dfst(add2_run):
    assert examples.dfst_traces("add2", add2_run.config.seed).traces == add2_run.data.traces


def test_samples_are_counted_once_and_include_the_repeated_digits():
    groups = examples.training_pairs(ADD2, 900, 3, seed=0)
    assert examples.count_distinct(groups[:2]) == 4 + 16
    assert [[1] * 12, [0] * 12] in examples.training_pairs(ADD2, 48, 12, seed=0)[-1].tolist()


@pytest.mark.parametrize("scratchpad", [False, True])
def test_the_transformers_format_is_as_documented(scratchpad):
    sums = transformer.written(ADD10, examples.pairs_of(ADD10, ["85+07"]), scratchpad)
    names = ADD10.digits + transformer.MARKS
    text = "".join(names[token] for token in [*sums.tokens[0], sums.targets[0, -1]])
    assert f"`{text}`" in transformer.__doc__
    assert "".join(names[t] for t in sums.targets[0] if t >= 0) == text.split("=")[1]


@pytest.mark.parametrize("positions", transformer.POSITIONS)
def test_one_pass_marks_as_greedy_decoding_does(positions, monkeypatch, tmp_path):
    models, marks = [], transformer.marks
    monkeypatch.setattr(transformer, "marks", lambda m, *a: models.append(m) or marks(m, *a))
    monkeypatch.setattr(transformer, "TOKENS", 100)
    small = {"digits": 2, "samples": 200, "width": 32, "layers": 2, "steps": 120, "batch": 16}
    small |= {"reach": 6} if positions == "coupled" else {}
    texts = [f"{a:02b}+{b:02b}" for a in range(4) for b in range(4)]
    found = learn(tmp_path, "add2", "transformer", positions=positions, **small).judge(texts)
    tokens, columns, roles, targets = (
        torch.from_numpy(field).long()
        for field in transformer.written(ADD2, examples.pairs_of(ADD2, texts), False)
    )
    text = tokens[:, :7]
    while (count := text.shape[1]) <= tokens.shape[1]:
        scores = models[0](text, columns[:, :count], roles[:, :count])
        text = torch.cat([text, scores[:, -1:].argmax(-1)], 1)
    assert found.any()
    assert found.tolist() == (text[:, 7:] == targets[:, 6:]).all(1).tolist()


def test_the_cell_is_a_convolutional_gru():
    torch.manual_seed(0)
    state, weights, bias = torch.randn(2, 5, 6), torch.randn(18, 18), torch.randn(18)

    def convolved(cells, part):
        kernel = weights.chunk(3)[part].unflatten(1, (3, 6)).mT
        return torch.conv1d(cells.mT, kernel, bias.chunk(3)[part], padding=1).mT

    keep, reset = ((1.2 * convolved(state, i).sigmoid() - 0.1).clamp(0, 1) for i in range(2))
    wanted = keep * state + (1 - keep) * convolved(reset * state, 2).tanh()
    found, _ = neural_gpu.cgru(state, weights, bias, False, False, 0.0)
    torch.testing.assert_close(found, wanted)


def test_relaxed_copies_end_as_one():
    torch.manual_seed(0)
    chosen, cells = neural_gpu.Settings(maps=12, copies=3), torch.tensor([[1, 0, 2, 1, 1]])
    relaxed = neural_gpu.NeuralGPU(2, chosen).eval()
    torch.nn.init.normal_(relaxed.weights, std=0.3)
    single = neural_gpu.NeuralGPU(2, replace(chosen, copies=1)).eval()
    single.load_state_dict(relaxed.state_dict() | {"weights": sum(relaxed.weights.chunk(3)) / 3})
    torch.testing.assert_close(relaxed(cells)[0], single(cells)[0])
    assert not torch.allclose(relaxed(cells, pull=0.0)[0], single(cells)[0], atol=1e-3)
    assert relaxed.parameter_count == sum(p.numel() for p in single.parameters())


def test_the_neural_gpu_learns_short_sums(tmp_path):
    small = {"digits": 2, "samples": 200, "maps": 24, "steps": 150, "batch": 32}
    learned = learn(tmp_path, "add2", "neural-gpu", **small)
    assert learned.judge([f"{a:02b}+{b:02b}" for a in range(4) for b in range(4)]).mean() > 0.5


def test_a_controller_is_trained_in_a_run_folder_and_marked_as_it_runs_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("dfst_lib.learn.generalisation.FIRST_STRETCH", 7)
    learned = learn(tmp_path, "add2", "gru", optimizer="adamw", rate=0.05, steps=300)
    texts = [*examples.dfst_traces("add2", 0).inputs, "0110101+1110111"]
    runner = runner_for(load_model(tmp_path / "seed0").network)
    wanted = [runner.alone(text).record(999) == trace_table(ADD2.table, text) for text in texts]
    assert any(wanted) and learned.judge(texts).tolist() == wanted


@pytest.mark.parametrize("evidence", automata.EVIDENCE)
@pytest.mark.parametrize("order", automata.ORDERS)
def test_a_merged_table_repeats_its_traces(evidence, order):
    data = examples.dfst_traces("add2", 0)
    table = automata.merged_table(data.traces, data.symbols, automata.Settings(evidence, order))
    assert [trace_table(table, text) for text in data.inputs] == list(data.traces)
    assert len(table.states) < 40


def test_two_passes_of_merging_prove_binary_addition(tmp_path):
    learned = learn(tmp_path, "add2", "two-pass", order="shortest", least=10)
    assert prove_table(learned.table, ADD2).verdict == "proved"


@pytest.mark.parametrize(
    ("task", "learner", "changes", "cause"),
    [
        ("add2", "lstm", {}, "unknown learner 'lstm'"),
        ("add2", "gru", {"maps": 3}, "no setting 'maps'"),
        ("sort10", "gru", {}, "cannot learn 'sort10'"),
        ("mult2", "transformer", {}, "only adds"),
        ("add2", "transformer", {"positions": "learned"}, "positions must be"),
        ("add2", "transformer", {"reach": 5}, "reach must be"),
        ("add2", "neural-gpu", {"maps": 32}, "multiple of 3"),
        ("add2", "neural-gpu", {"samples": 3}, "samples must be"),
        ("add2", "edsm", {"order": "best"}, "order must be"),
        ("add2", "rpni", {"least": 3}, "amount of evidence"),
        ("add2", "transformer", {"positions": "rotary", "reach": 30}, "only coupled"),
        ("add2", "gru", {"device": "cuda"}, "CPU only"),
        ("add2", "gru", {"cell": "lstm"}, "lstm"),
    ],
)
def test_bad_settings_are_refused(tmp_path, task, learner, changes, cause):
    with pytest.raises(BadInput, match=cause):
        learn(tmp_path, task, learner, **changes)
