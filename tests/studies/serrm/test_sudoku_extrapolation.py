import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from dfst_lib import BadInput
from dfst_studies.serrm.model import Adjustment, TrainingAids
from dfst_studies.serrm.sudoku import choices, data, extreme, jobs, train
from dfst_studies.serrm.sudoku.data import generate, rearranged, relabelled
from dfst_studies.serrm.sudoku.guessing import candidates, reasoned_without_boxes
from dfst_studies.serrm.sudoku.model import Network, build
from dfst_studies.serrm.sudoku.solve import is_valid
from dfst_studies.serrm.sudoku.study import SMALL, shortened

AMOUNTS = data.Amounts(4, 2, 0.5, (1, 1, 0, 0), (2, 2, 0, 0))
RNG = np.random.default_rng(0)


def disguised(puzzles):
    return relabelled(rearranged(puzzles, RNG), RNG)


def save(name, *grids):
    Path("data/sudoku").mkdir(parents=True, exist_ok=True)
    text = "\n".join("".join(map(str, grid.flat)) for grid in grids).encode()
    Path("data/sudoku", name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)


@pytest.fixture
def corpus():
    for name, file in data.PUBLIC.items():
        if data.side_of(name) == 9:
            save(file, *generate(9, 1, 7).grids)
    return data.build_corpus(AMOUNTS, ["4x4", "9x9 minimal"])


def test_a_fingerprint_survives_every_disguise_and_tells_puzzles_apart():
    puzzles = generate(9, 40, 0)
    plain, hidden = ([*map(extreme.fingerprint, p.grids)] for p in (puzzles, disguised(puzzles)))
    assert plain == hidden and len(set(plain)) == 40


def test_no_held_out_puzzle_is_trained_on_in_any_disguise(corpus):
    fresh, held = generate(9, 1, 8), [generate(9, 1, 7), corpus.validation[9]]
    held.append(corpus.test["9x9 minimal"])
    save(extreme.FILE, *fresh.grids, *(grid for part in held for grid in disguised(part).grids))
    larger, counts = extreme.with_extreme(corpus, "data")
    assert counts == {"offered": 5, "removed": 4}
    added = larger.training.take(slice(len(corpus.training.grids), None))
    assert {*map(extreme.fingerprint, added.grids)} == {extreme.fingerprint(fresh.grids[0])}
    assert all(map(data.is_only_solution, *added))


@pytest.mark.parametrize(("side", "seed", "reason"), [(4, 0, "be 9×9"), (9, 7, "every puzzle")])
def test_a_useless_file_of_training_puzzles_is_refused(corpus, side, seed, reason):
    save(extreme.FILE, *generate(side, 1, seed).grids)
    with pytest.raises(BadInput, match=reason):
        extreme.with_extreme(corpus, "data")


def test_a_share_of_each_batch_loses_its_boxes_and_has_its_lines_spread(corpus, monkeypatch):
    monkeypatch.setattr(
        train, "train", lambda _, batches, *__, aids, **___: (batches(0, RNG), aids)
    )
    _, (batch, aids) = train.learn(SMALL.plans["serrm"], corpus, scrambled=0.25, spread=25)
    grids, solutions = (part.numpy() for part in batch)
    assert [*map(is_valid, solutions, grids)] == [False] * 2 + [True] * 6
    assert (np.sort([solutions, solutions.swapaxes(1, 2)]) == np.arange(1, 10)).all()
    assert ((grids == 0) | (grids == solutions)).all()
    lines = aids.lines
    assert (lines[2:] == torch.arange(9)).all() and (lines.diff() > 0).all()
    assert (lines[:2, :, -1] > 8).all() and lines.min() >= 0 and lines.max() < 25


def test_each_example_has_its_own_lines():
    model, grids = build(SMALL.plans["serrm"].architecture), torch.tensor(generate(9, 2, 0).grids)

    def logits(**options):
        embedded = model.embed(grids)
        return model.step(model.start(embedded), embedded, grids.shape[1:], **options).logits

    plain, stretched = logits(), logits(adjust=Adjustment(3))
    lines = torch.stack([torch.arange(9.0), 3 * torch.arange(9.0) + 1])[:, None].repeat(1, 2, 1)
    wanted = torch.stack([plain[0], stretched[1]])
    assert not torch.allclose(plain[1], stretched[1], atol=1e-2)
    torch.testing.assert_close(logits(aids=TrainingAids(lines)), wanted, atol=1e-4, rtol=0)


def test_the_vanilla_model_refuses_what_it_would_ignore(corpus):
    with pytest.raises(BadInput, match="takes no"):
        train.learn(shortened(SMALL.plans["vanilla"], 1), corpus, scrambled=0.5, spread=25)


def test_the_baselines_without_boxes():
    grid = np.zeros((1, 4, 4), np.uint8)
    grid[0, 1, 1], grid[0, 0, 3], grid[0, 3, 0] = 1, 2, 3
    assert candidates(grid)[0, 0, 0].tolist() == [False, False, False, True]
    assert candidates(grid, boxes=False)[0, 0, 0].tolist() == [True, False, False, True]
    square = (np.arange(9)[:, None] + np.arange(9)) % 9 + 1  # it breaks the rule of the boxes
    holed = np.where(RNG.random((1, 9, 9)) < 0.4, 0, square).astype(np.uint8)
    assert candidates(holed, boxes=False).sum(-1).max() > 1
    assert (reasoned_without_boxes(holed) == square).all()


def test_a_model_with_every_choice_goes_on_from_its_base(corpus, monkeypatch):
    monkeypatch.setattr(jobs, "stored_corpus", lambda *_: corpus)
    save(extreme.FILE, *generate(9, 1, 8).grids)
    ours = replace(shortened(SMALL.plans["serrm"], 1), batch=1)
    config = choices.further(ours, AMOUNTS, "+".join(choices.CHOICES), 1, seed=5)
    config["base"]["seed"] = 6
    outcome = jobs.validation_job(Path("job"), "cpu", "data", **config)
    assert outcome["extreme"]["offered"] == 1 and outcome["validation"][4]["plain"]["count"] == 1
    base, heir = (Network.load(path).model for path in Path().glob("stage-*/model.safetensors"))
    assert {base.shape.head_width, heir.shape.head_width} == {16, 64}
    torch.testing.assert_close(base.head.weight, heir.head.weight, atol=1e-3, rtol=0)
