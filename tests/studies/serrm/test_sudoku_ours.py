import gzip
from dataclasses import asdict
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
import torch

from dfst_book.sudoku import ours as book
from dfst_lib import BadInput
from dfst_lib.errors import DFSTError, DFSTWarning
from dfst_lib.files import file_digest
from dfst_studies.harness.records import Records
from dfst_studies.harness.sweep import run_job
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.neural.storage import load_weights
from dfst_studies.serrm.sudoku import data, extreme
from dfst_studies.serrm.sudoku.data import blanked, generate, rearranged, relabelled
from dfst_studies.serrm.sudoku.ours import scoring, study, weights
from dfst_studies.serrm.sudoku.ours.candidates import CYCLES, candidates_of, groups_of
from dfst_studies.serrm.sudoku.ours.network import Deducer
from dfst_studies.serrm.sudoku.ours.search import Settings, search
from dfst_studies.serrm.sudoku.ours.train import Practice, Slots

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def network():
    found = Deducer()
    found.load_state_dict(load_weights(weights.SHIPPED, weights.KIND)[0])
    return found.requires_grad_(False)


@pytest.mark.parametrize("side", [4, 9, 16, 25])
def test_the_compiled_step_is_the_torch_network(network, side):
    groups = groups_of(side)[candidates_of(blanked(side, 1, 0.5, 0).grids[0]).ravel()]
    fast = weights.load()
    state = fast.start(len(groups))
    for _ in range(3):
        slow, indices = torch.tensor(state), torch.tensor(groups)
        for _ in range(CYCLES):
            slow = network.cycle(slow, indices)
        state, chances, alarm = fast.step(state, groups)
        wanted = network.chances(slow, indices)
        np.testing.assert_allclose(state, slow, atol=5e-3)
        np.testing.assert_allclose(chances, wanted[:, 0], atol=2e-3)
        pooled = (wanted * network.alarm_head(slow).exp()).sum().log().item()
        assert alarm == pytest.approx(pooled, abs=5e-3)
        state, groups = state[chances > 0.01], groups[chances > 0.01]


def test_renaming_the_digits_renames_the_chances():
    def chances(grid):
        live, fast = candidates_of(grid), weights.load()
        found = np.zeros(live.shape)
        found[live] = fast.step(fast.start(live.sum()), groups_of(9)[live.ravel()])[1]
        return found

    grid, names = generate(9, 1, 0).grids[0], np.array([0, 4, 9, 2, 3, 5, 7, 8, 1, 6])
    np.testing.assert_allclose(chances(names[grid])[:, names[1:] - 1], chances(grid), atol=1e-3)


def test_each_group_has_one_true_candidate():
    for side in 4, 9, 16:
        true = candidates_of(blanked(side, 1, 0, 0).solutions[0]).ravel()
        assert sorted(groups_of(side)[true].ravel()) == [*range(4 * side * side)]


def test_with_a_sound_judge_the_search_finds_the_solution_with_no_restart():
    how = Settings(patience=1, retreats=np.inf)
    grids = generate(9, 10, 0, None, "hard").grids
    efforts = [scoring.searched(grid, scoring.Singles(9), how, 500, np.inf) for grid in grids]
    assert all(effort.solved and 0 < effort.guesses < effort.steps for effort in efforts)
    assert any(effort.steps > effort.guesses + 1 for effort in efforts)  # some were taken back


def test_the_search_starts_again_after_a_false_alarm():
    class Jumpy(scoring.Singles):
        def step(self, state, groups):
            return *super().step(state, groups)[:2], Settings.alarm + 2.5 * Settings.caution

    grid = generate(9, 1, 0, None, "hard").grids[0]
    sizes = [step.candidates for step in islice(search(grid, Jumpy(9), Settings()), 5)]
    assert sizes[:4] == [candidates_of(grid).sum()] * 4 and sizes[4] < sizes[0]


def test_the_alarm_tells_a_wrong_guess_from_a_right_one():
    def alarm(grid):
        fast, groups = weights.load(), groups_of(9)[candidates_of(grid).ravel()]
        state, alarms = fast.start(len(groups)), []
        for _ in range(8):
            state, chances, logit = fast.step(state, groups)
            state, groups = state[chances >= Settings.drop], groups[chances >= Settings.drop]
            alarms.append(logit)
        return max(alarms)

    for grid, solution in zip(*generate(9, 10, 0, 45, "easy"), strict=True):
        wrong, cell = grid.copy(), np.flatnonzero(grid == 0)[0]
        wrong.flat[cell] = solution.flat[cell] % 9 + 1
        assert alarm(grid) < Settings.alarm < alarm(wrong)


def test_training_goes_back_to_a_state_that_holds_the_solution(network):
    torch.manual_seed(0)
    slots = Slots(network, Practice(Recipe(1, 0), slots=4, drop=0, helped=0, guessing=1))
    batch = [torch.tensor(candidates_of(grids)) for grids in generate(9, 4, 0, None, "hard")]
    wrong = []
    for _ in range(30):
        slots.step(*batch)
        assert slots.earlier_alive[slots.solution].all()
        wrong.append((slots.solution & ~slots.alive).flatten(1).any(1))
    assert any((before & ~after).any() for before, after in pairwise(wrong))


def test_the_quick_profile_trains_and_scores():
    records = Records(run_job(job, Path("jobs"))[1] for job in study.jobs("quick"))
    assert [record["error"] for record in records] == [None] * len(study.jobs("quick"))
    (training,) = records.of(study.jobs("quick"), kind="train").outcomes
    assert training["losses"][-1][1] < 0.6 * training["losses"][0][1]
    for method in "network", "singles", "classical":
        (found,) = records.of(study.jobs("quick"), kind="score", method=method).outcomes
        assert found["solved"] == sum(found["curve"]["solved"]) == found["count"]


def test_the_book_scores_the_shipped_weights_with_the_commands_settings():
    recorded = book.Ours()
    assert recorded.training["digest"] == file_digest(weights.SHIPPED)
    for job in study.jobs("full"):
        assert job.has_config(recorded.records.get(job)["config"])
        assert job.config.get("settings", asdict(Settings())) == asdict(Settings())


def test_the_tables_count_unsolved_puzzles_and_refuse_other_weights():
    curve = {"solved": [True, True, False], "steps": [1, 300, 9], "seconds": [1, 2, 6]}
    outcomes = {
        "ours-train": {"digest": "a"},
        "ours-network-forum": {"digest": "a", "curve": curve},
    }
    recorded = book.Ours(Records({"job": job, "outcome": o} for job, o in outcomes.items()))
    assert recorded.solved("forum").value == 2 / 3 and recorded.mean("forum", "seconds") == 3
    assert recorded.solved("forum", steps=256).value == 1 / 3
    assert "66.7" in (shown := book.solved_table(recorded).markdown) and "not run" in shown
    outcomes["ours-train"]["digest"] = "b"
    with pytest.raises(DFSTError, match="another model"):
        recorded.solved("forum")


def disguised(puzzles):
    return relabelled(rearranged(puzzles, RNG), RNG)


def save(name, *grids):
    Path("data/sudoku").mkdir(parents=True, exist_ok=True)
    text = "\n".join("".join(map(str, grid.flat)) for grid in grids).encode()
    Path("data/sudoku", name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)


@pytest.fixture
def public():
    """One puzzle in each public 9×9 set."""
    files = [file for name, file in data.PUBLIC.items() if data.side_of(name) == 9]
    puzzles = generate(9, len(files), 7)
    for file, grid in zip(files, puzzles.grids, strict=True):
        save(file, grid)
    return puzzles


def test_a_fingerprint_survives_every_disguise_and_tells_puzzles_apart():
    puzzles = generate(9, 40, 0)
    plain, hidden = ([*map(extreme.fingerprint, p.grids)] for p in (puzzles, disguised(puzzles)))
    assert plain == hidden and len(set(plain)) == 40


def test_no_test_puzzle_is_trained_or_validated_on_in_any_disguise(public):
    fresh = generate(9, 5, 8)
    save(extreme.FILE, *disguised(public).grids, *fresh.grids)
    training, validation, removed = extreme.split_extreme("data")
    assert removed == len(public.grids) and len(validation.grids) == 1
    assert np.array_equal(np.concatenate([validation, training], axis=1), fresh)


@pytest.mark.parametrize(("side", "seed", "reason"), [(4, 0, "be 9×9"), (9, 7, "every puzzle")])
def test_a_useless_file_of_training_puzzles_is_refused(public, side, seed, reason):
    save(extreme.FILE, *generate(side, 1, seed).grids)
    with pytest.raises(BadInput, match=reason):
        extreme.split_extreme("data")


def test_without_the_training_puzzles_the_shipped_network_is_still_scored(public):
    with pytest.warns(DFSTWarning, match=extreme.FILE):
        names = {job.name for job in study.jobs("full", "data")}
    assert "ours-network-top1465" in names and "ours-train" not in names
