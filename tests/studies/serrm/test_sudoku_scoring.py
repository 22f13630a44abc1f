import numpy as np
import pytest
import torch

from dfst_studies.serrm.sudoku.data import Puzzles, blanked, generate
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.scoring import baselines, candidates, network_scores
from dfst_studies.serrm.sudoku.solve import is_valid
from dfst_studies.serrm.sudoku.stored import adjusted


@pytest.mark.parametrize("side", [4, 16, 25])
def test_blanked_grids_have_the_share_asked_for(side):
    puzzles = blanked(side, 3, 0.4, 0)
    assert all(map(is_valid, puzzles.solutions, puzzles.grids))
    assert ((puzzles.grids == 0).sum((1, 2)) == round(0.4 * side * side)).all()
    assert np.array_equal(blanked(side, 2, 0.4, 0), puzzles.take(slice(2)))


def test_scores():
    puzzles = generate(4, 2, 0, 8)

    class OneSlip:
        def answer(self, grids, steps, settle):
            found = np.stack([grids, puzzles.solutions])
            found[1, 0].flat[(grids[0] == 0).argmax()] = 0
            return found

    assert network_scores(OneSlip(), puzzles, [1, 16]) == [
        {"solved": 0, "blanks": 0, "interval": [0, 0], "cells": 0.5},
        {"solved": 1, "blanks": 0.9375, "interval": [0.875, 1], "cells": 0.9688},
    ]


def test_the_baselines_know_only_rows_and_columns():
    grid = np.zeros((1, 4, 4), np.uint8)
    grid[0, 1, 1], grid[0, 0, 3], grid[0, 3, 0] = 1, 2, 3
    assert candidates(grid)[0, 0, 0].tolist() == [True, False, False, True]
    square = ((np.arange(9)[:, None] + np.arange(9)) % 9 + 1)[None]  # it breaks the boxes' rule
    holed = square * (np.random.default_rng(0).random(square.shape) > 0.3)
    found = baselines(Puzzles(holed, square))
    assert found["reasoning"]["solved"] == 1 and 0.5 < found["guessing"]["blanks"] < 0.9
    assert baselines(Puzzles(0 * square, square))["guessing"]["blanks"] == round(1 / 9, 4)


def test_the_shipped_serrm_fills_in_a_large_grid_with_no_corrections():
    network, puzzles = Network.load("serrm"), blanked(25, 1, 0.3, 0)
    assert not network.adjustments and not network.model.shape.grouped
    (found,), guessing = network_scores(network, puzzles, [4]), baselines(puzzles)["guessing"]
    assert found["blanks"] > 0.75 > 1.5 * guessing["blanks"]


@pytest.mark.parametrize(
    ("name", "logits"),
    [
        ("grouped", [1.1317, 1.2443, 0.9098, 1.3246, 0.7969]),
        ("corrected", [-0.0859, 0.1632, -0.0249, 0.0441, 0.1049]),
    ],
)
def test_a_stored_model_computes_what_its_release_did(root, name, logits):
    network = Network.load(root / f"tests/fixtures/v2/studies/sudoku-{name}.safetensors")
    grids = torch.tensor([[[1, 0, 0, 2], [0, 0, 3, 0], [0, 4, 0, 0], [0, 0, 0, 1]]])
    for _ in range(2):  # the corrections go into a copy
        found = next(adjusted(network.model, network.adjustments[4]).unroll(grids, 1, 5))
        torch.testing.assert_close(found[0, 1, 1], torch.tensor(logits), atol=2e-4, rtol=0)
    assert np.array_equal(
        next(network.attempts(grids[0].numpy(), 1))[1, 1], 1 + np.argmax(logits[1:])
    )
