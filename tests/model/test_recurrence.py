import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from torch.testing import assert_close

from dfst_lib import DFST, BadInput, get_task
from dfst_lib.kernels.clear_win import clear_win, clear_win_reference
from dfst_lib.kernels.fused_autograd import fused_scores
from dfst_lib.kernels.product import padded, product, product_reference
from dfst_lib.model.scan import states_loop, states_scan
from dfst_studies.dfst.bench import busy_model

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize(
    ("name", "count"), [("add2", 1020), ("add10", 8900), ("mult2", 5280), ("mult10", 162_108)]
)
def test_the_papers_parameter_counts(name, count):
    table = get_task(name).table
    assert DFST(table.symbols, len(table.states) + 1).parameter_count == count


@pytest.mark.parametrize("recurrence", [states_loop, states_scan])
@pytest.mark.parametrize("length", [1, 2, 3, 7, 64, 65])
def test_states_follow_the_definition(recurrence, length):
    torch.manual_seed(length)
    A, h0 = torch.randn(3, 4, 4, dtype=torch.float64) / 2, torch.randn(4, dtype=torch.float64)
    reads = torch.randint(3, (2, length))
    for trace, states in zip(reads, recurrence(A, h0, reads), strict=True):
        state = h0
        for read, found in zip(trace, states, strict=True):
            assert_close(found, state)
            state = A[read] @ state


def scores_by(method, model, reads, lengths):
    return (
        fused_scores(model, reads, lengths) if method == "fused" else model(reads, lengths, method)
    )


def check_against_the_loop(method, hidden, batch, time, device="cpu"):
    torch.manual_seed(time)
    reads, lengths = torch.randint(5, (batch, time)), torch.randint(time + 1, (batch,))
    lengths[0], weights, results = time, torch.randn(batch, time, 10), []
    for how, where, dtype in ((method, device, torch.float32), ("loop", "cpu", torch.float64)):
        model = busy_model("λabcd", hidden).to(where, dtype)
        scores = torch.cat(scores_by(how, model, reads.to(where), lengths), dim=-1).cpu().float()
        gradients = torch.autograd.grad(
            (scores * weights).sum(), [*model.parameters()], materialize_grads=True
        )
        results.append([scores, *(gradient.cpu().float() for gradient in gradients)])
    for fast, slow in zip(*results, strict=True):
        assert_close(fast, slow, rtol=1e-3, atol=1e-4 * max(slow.abs().max().item(), 1))


@pytest.mark.parametrize("method", ["fused", "scan"])
@given(st.sampled_from([1, 6, 16, 22, 70, 108]), st.integers(1, 15), st.integers(1, 70))
def test_values_and_gradients_match_the_loop(method, hidden, batch, time):
    check_against_the_loop(method, hidden, batch if hidden < 50 else batch // 4 + 1, time)


@needs_gpu
@pytest.mark.parametrize("method", ["scan", "loop", None])
@pytest.mark.parametrize("hidden", [12, 108])
def test_on_a_gpu(method, hidden):
    check_against_the_loop(method, hidden, 8, 65, "cuda")


@pytest.mark.skipif(not shutil.which("c++"), reason="torch.compile needs a compiler")
@pytest.mark.filterwarnings("ignore")
def test_the_compiled_loop():
    check_against_the_loop("compiled", 6, 3, 21)


def in_a_fresh_process(call, **environment):
    code = f"import runpy; check = runpy.run_path({__file__!r})['check_against_the_loop']; {call}"
    subprocess.run([sys.executable, "-c", code], env=os.environ | environment, check=True)


def test_the_kernel_on_a_cpu_without_wide_vectors(tmp_path):
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    in_a_fresh_process("check('fused', 70, 9, 40)", **generic)


@pytest.mark.parametrize("method", ["fused", "loop", "scan"])
def test_padding_cannot_overflow_into_the_gradient(method):
    model = busy_model("λa", 3)
    model.A.data[1] *= 1e3
    reads = torch.tensor([[0] * 60, [1] * 60])
    scores_by(method, model, reads, torch.tensor([60, 2])).write.sum().backward()
    assert model.A.grad.isfinite().all()


@pytest.mark.parametrize(
    "arguments", [([[0, 2]],), ([[-1]],), ([0],), ([[0]], [2]), ([[0]], [1, 1])]
)
def test_indices_are_checked_before_a_kernel_sees_them(arguments):
    with pytest.raises(BadInput):
        fused_scores(DFST("λa", 3), *map(torch.tensor, arguments))


compiled_product = njit(lambda a, b, c, d, e, f, g, h, i: product(a, b, c, d, e, f, g, h, i))
compiled_win = njit(lambda row, hidden, symbols, w, m: clear_win(row, 0, hidden, symbols, w, m))


@pytest.mark.parametrize("add", [False, True])
def test_every_tile_of_the_product(add):
    rng = np.random.default_rng(0)
    for rows, vectors, terms in np.ndindex(14, 10, 3):
        out, left, right = rng.integers(-9, 9, (3, 3000)).astype(np.float32)
        offsets = [rng.integers(1000, size=n) for n in (rows, 3 * terms, 3 * terms)]
        arguments = (
            rng.permutation(rows) * 170,
            left,
            *offsets[:2],
            right,
            offsets[2],
            16 * vectors,
            add,
        )
        wanted = out.copy()
        product_reference(wanted, *arguments)
        compiled_product(out, *arguments)
        assert (out == wanted).all()


def test_clear_win_matches_its_reference():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(3000):
        hidden, symbols = rng.integers(1, 40, size=2)
        row = rng.standard_normal(padded(hidden + symbols + 5)).astype(np.float32)
        write, move = rng.integers(symbols), rng.integers(5)
        row[[hidden + write, hidden + symbols + move]] = 3
        row[rng.integers(len(row))] = rng.choice([0, 3, np.nan, np.inf, -1e7])
        row[:hidden] *= rng.choice([1, 1, 1, 1e-8])
        outcomes.append(clear_win_reference(row, hidden, symbols, write, move))
        assert compiled_win(row, hidden, symbols, write, move) == outcomes[-1]
    assert 500 < sum(outcomes) < 2500
