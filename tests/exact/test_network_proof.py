"""Proofs about a softmax DFST's own weights."""

import ast
import copy
import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import dfst_lib
from dfst_lib import get_task, load_model, prove, solve, trace_table
from dfst_lib.exact import network_checker
from dfst_lib.exact.checker import Rejected
from dfst_lib.exact.prove_network import weights_of
from dfst_lib.kernels.runners import runner_for
from dfst_lib.kernels.softmax_stepping import _softmax
from dfst_lib.kernels.vectorised import exp, vectorised
from dfst_lib.model.runner import Runner
from dfst_lib.model.softmax import SoftmaxDFST
from dfst_lib.storage.run_folder import PRETRAINED
from dfst_lib.storage.saved_model import write_network
from dfst_studies.dfst.weights import leaky, perturbed, steps_outside

ADD2 = get_task("add2")


@pytest.fixture(scope="module")
def network():
    return load_model("add2-softmax").network


@pytest.fixture(scope="module")
def certificate(network):
    return prove(network, ADD2).certificate


@pytest.fixture
def folder():
    return Path(shutil.copytree(PRETRAINED / "add2-softmax", "copy"))


def test_training_ends_with_weights_that_are_proved_and_still_dense(dfst):
    out = dfst("train", "add2", "--controller", "softmax", "--out", "run", "--eval-digits", 4).out
    assert "proved: the network acts as the add2 expert on every input" in out
    weights = load_model("run").network.A
    assert weights.unique().numel() > 0.9 * weights.numel() and not Path("run/exact").exists()
    assert dfst("check", "run").out.startswith("valid: the network")
    assert dfst("prove", "run", "--network").status == 0


def test_a_certificate_checks_until_the_weights_change(folder, network):
    assert dfst_lib.check(folder).startswith("valid")
    write_network(folder, perturbed(network, 1e-6, 0))
    with pytest.raises(dfst_lib.InvalidCertificate, match="other weights"):
        dfst_lib.check(folder)


def test_a_certificate_kept_apart_finds_its_network_or_asks_for_it(dfst, folder):
    assert dfst("prove", folder, "--certificate", "apart.json").status == 0
    assert dfst("check", "apart.json").status == 0
    folder.rename("moved")
    assert dfst("check", "apart.json").refused("--model")
    assert dfst("check", "apart.json", "--model", "moved").status == 0
    assert dfst("check", "apart.json", "--model", "add10-softmax").status == 1


def test_what_the_method_cannot_cover_is_refused_with_the_reason(dfst, network):
    assert dfst("prove", "add2", "--network").refused("DFST cannot be proved", "linear state")

    class Sharper(SoftmaxDFST):
        GAIN = 8.0

    with pytest.raises(dfst_lib.BadInput, match="Sharper cannot be proved"):
        prove(Sharper(network.symbols, 8), ADD2, network=True)
    with pytest.raises(dfst_lib.BadInput, match="finite weights"):
        prove(perturbed(network, float("nan"), 0), ADD2)


def test_weights_that_only_the_checker_doubts_are_unknown(dfst):
    folder = Path(shutil.copytree(PRETRAINED / "add10-softmax", "shifted"))
    network = load_model(folder).network
    for weights in network.parameters():
        weights.data += 1000
    write_network(folder, network)
    outcome = dfst("prove", folder, "--network")
    assert outcome.status == 3 and outcome.out.startswith("unknown: the checker refuses")


@pytest.mark.parametrize(
    ("scale", "shift", "expected"),
    [
        (100, 0, "proved"),
        (1, -5000, "unknown"),
        (1e10, 0, "unknown"),
        (1, 1e30, "refuted"),
        (1, 3e38, "refuted"),
        (1e-40, 0, "refuted"),
        (0, 0, "refuted"),
    ],
)
def test_any_finite_weights_get_a_verdict(network, monkeypatch, scale, shift, expected):
    monkeypatch.setattr("dfst_lib.exact.refute.BUDGET", 10**7)
    extreme = copy.deepcopy(network)
    for weights in extreme.parameters():
        weights.data = weights.data * scale + shift
    with warnings.catch_warnings(action="error"):
        assert prove(extreme, ADD2).verdict == expected


def test_a_wrong_network_is_refuted_with_an_input_that_it_fails(network):
    verdict = prove(wrong := perturbed(network, 1.0, 0), ADD2)
    assert verdict.verdict == "refuted"
    walk = trace_table(ADD2.table, verdict.input)
    assert runner_for(wrong).alone(verdict.input).record(walk.steps) != walk


@pytest.mark.parametrize("leak", [1e-2, 1e-3, 3e-4])
def test_a_network_that_fails_only_after_many_steps_is_not_proved(leak):
    slow = leaky(ADD2, leak)
    short, long = ("1" * round(scale / leak) + "+1" for scale in (0.05, 3))
    assert runner_for(slow).alone(short).record(len(short)) == _first_steps(short)
    assert runner_for(slow).alone(long).record(len(long)) != _first_steps(long)
    assert prove(slow, ADD2).verdict != "proved"


def _first_steps(text):
    return dfst_lib.Trace(*(field[: len(text)] for field in trace_table(ADD2.table, text)))


def test_the_same_construction_with_no_leak_is_proved():
    assert prove(leaky(ADD2, 0), ADD2).verdict == "proved"


def test_real_states_lie_in_the_certificates_regions(network, certificate):
    inputs = [ADD2.sample(np.random.default_rng(0), 40), "1" * 60 + "+1"]
    steps, outside = steps_outside(network, ADD2, certificate, inputs)
    assert steps > 3000 and outside == 0
    assert steps_outside(perturbed(network, 0.5, 0), ADD2, certificate, inputs)[1] > 0


def test_the_checker_rejects_each_region_that_is_dropped_or_misdrawn(network, certificate):
    regions, weights = certificate["regions"], weights_of(network)
    for index, (state, position, floor) in enumerate(regions):
        if sum(row[:2] == [state, position] for row in regions) > 1:
            continue  # its neighbour may hold it too
        everything, a_point = [], [[floor[0][0], network_checker.ONE]]
        for rows in [], [[state, position, everything]], [[state, position, a_point]]:
            if rows != [regions[index]]:
                changed = certificate | {"regions": regions[:index] + rows + regions[index + 1 :]}
                if rows and rows[0][2] == everything and state == "halt":
                    continue  # every state may halt rightly there
                with pytest.raises(Rejected):
                    network_checker.check(changed, weights)


def test_the_checker_does_the_sums_and_not_only_the_hash(network, certificate):
    wrong, forged = weights_of(perturbed(network, 1.0, 0)), copy.deepcopy(certificate)
    forged["sha256"]["weights"] = network_checker.weights_digest(network.symbols, wrong)
    with pytest.raises(Rejected, match="the network may"):
        network_checker.check(forged, wrong)


@pytest.mark.parametrize("floor", [[[0, 2**17]], [[0, -1]], [[0, 0.5]], [[999, 1]], None])
def test_a_malformed_floor_is_rejected(network, certificate, floor):
    regions = [*certificate["regions"], ["start", 0, floor]]
    with pytest.raises(Rejected):
        network_checker.check(certificate | {"regions": regions}, weights_of(network))


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.1, 1.0, 10.0]))
def test_the_checkers_bounds_hold_for_the_float32_step(seed, scale):
    rng, one = np.random.default_rng(seed), network_checker.ONE
    model = perturbed(SoftmaxDFST("λ01", 5), scale, seed)
    bounds = network_checker.Network(model.symbols, weights_of(model))
    *shares, _ = (rng.dirichlet([0.5] * 6) * one).astype(int).tolist()
    state = (np.array(shares) + (one - sum(shares)) * rng.dirichlet([0.05] * 5)) / one
    after, write, move = model.step(torch.tensor(state[None]).float(), torch.tensor([1]))
    least = bounds.next_floor(floor := dict(enumerate(shares)), 1)
    assert all(least(unit) <= after[0, unit] / after.sum() * one for unit in range(5))
    scores = torch.cat([write, move], 1)[0].detach().double().numpy()
    assert (bounds.leads(floor, 1, 5)[5:] >= (scores - scores[0]) * one**2).all()


@vectorised
def _exps(values, out):
    for index in range(len(values)):
        out[index] = exp(values[index])


def test_the_kernels_exp_is_as_close_as_the_checker_assumes():
    bits = np.arange(2**31, 2**32 - 2**23, 997, dtype=np.uint32)  # finite floats, from −0 down
    _exps(values := bits.view(np.float32), found := np.empty(len(bits), np.float32))
    exact = np.exp(values.astype(np.float64))
    assert (np.abs(found - exact) <= 2.0**-14 * exact + 2.0**-80).all()
    _softmax(np.float32([0, -1, -200]), state := np.empty(3, np.float32))
    assert state == pytest.approx([1 / (1 + np.exp(-1)), 1 / (1 + np.exp(1)), 0], abs=1e-6)


def test_the_kernel_runs_as_the_plain_loop(network):
    for model in network, perturbed(network, 0.3, 1):
        fast, plain = (r.alone("1011+110").record(200) for r in (runner_for(model), Runner(model)))
        assert fast == plain


def test_the_checker_imports_nothing_of_the_search():
    tree = ast.parse(Path(network_checker.__file__).read_text(encoding="utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    names = [f"{node.module}.{alias.name}" for node in imports for alias in node.names]
    ours = [name for name in names if name.startswith("dfst")]
    assert ours and all(name.startswith("dfst_lib.exact.checker") for name in ours)


def test_a_stored_certificate_of_version_2_checks(root):
    stored = root / "tests/fixtures/v2/softmax"
    assert json.loads((stored / "certificate.json").read_bytes())["format_version"] == 2
    assert dfst_lib.check(stored).startswith("valid") and solve("11+1", model=stored) == "100"
