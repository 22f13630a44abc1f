"""Each verdict on Sudoku, from made-up records on both sides of its threshold."""

import shutil

import pytest

from dfst_book.claims import Finding
from dfst_book.sudoku import claims, main_claim
from dfst_book.sudoku.results import JOBS
from dfst_studies.harness.records import PUBLISHED, Records
from dfst_studies.serrm.sudoku.study import SHARES, Place, curve_point

YES, PARTLY, NO = Finding.REPRODUCED, Finding.PARTLY, Finding.NOT_REPRODUCED
HARD, RIVAL, LONGER, FOUR, SIXTEEN, TWENTY_FIVE = range(6)
GUESSING = 0.7, 0.45, 0.3, 0.2, 0.15, 0.1
ABOVE, BELOW = (1.0, 0.9, 0.8, 0.4, 0.3, 0.2), (0.1,) * 6


def scored(puzzles, solved=(0, 0, 0), blanks=0.0, guess=0.0, model="serrm"):
    """1,000 puzzles, after 1, 16 and 128 steps. An interval is 2 points on each side."""

    def score(share, count=0):
        return {"solved": count, "blanks": share, "interval": [share - 0.02, share + 0.02]}

    outcome = {"digest": "a", "count": 1000, "steps": [1, 16, 128]}
    outcome |= {
        "scores": [score(blanks, n) for n in solved],
        "baselines": {"guessing": score(guess)},
    }
    return [
        {"job": JOBS[Place("train", model)].name, "outcome": {"digest": "a"}},
        {"job": JOBS[Place("score", model, 0, puzzles)].name, "outcome": outcome},
    ]


def solving(puzzles, count, model="serrm"):
    return scored(puzzles, (0, count, count), model=model)


def fours(spread, plain):
    return solving("4x4", spread) + solving("4x4", plain, "no-spread")


def curves(side, spread, plain):
    return [
        record
        for model, curve in (("serrm", spread), ("no-spread", plain))
        for percent, blanks, guess in zip(SHARES, curve, GUESSING, strict=True)
        for record in scored(curve_point(side, percent), blanks=blanks, guess=guess, model=model)
    ]


@pytest.mark.parametrize(
    ("claim", "records", "finding"),
    [
        (HARD, solving("top1465", 925), YES),
        (HARD, solving("top1465", 920), NO),
        (RIVAL, solving("minimal", 900) + solving("minimal", 850, "vanilla"), YES),
        (RIVAL, solving("minimal", 900) + solving("minimal", 870, "vanilla"), NO),
        (LONGER, scored("top1465", (100, 900, 901)), YES),
        (LONGER, scored("top1465", (100, 900, 900)), PARTLY),
        (LONGER, scored("top1465", (890, 900, 900)), NO),
        (FOUR, fours(945, 945), YES),
        (FOUR, fours(945, 940), PARTLY),
        (FOUR, fours(940, 940), NO),
        (SIXTEEN, curves(16, ABOVE, ABOVE), YES),
        (SIXTEEN, curves(16, ABOVE, BELOW), PARTLY),
        (SIXTEEN, curves(16, (*ABOVE[:-1], 0.13), BELOW), NO),  # level with guessing at one point
        (
            SIXTEEN,
            curves(16, (1.0, 0.495, 0.49, *ABOVE[3:]), BELOW),
            NO,
        ),  # only where guessing does
        (TWENTY_FIVE, curves(25, ABOVE, BELOW), PARTLY),
        (TWENTY_FIVE, curves(25, (*ABOVE[:3], 0.29, 0.25, 0.2), BELOW), NO),
        (TWENTY_FIVE, curves(25, ABOVE, ABOVE)[:-1], Finding.NOT_RUN),
    ],
)
def test_a_verdict_follows_the_records(claim, records, finding):
    assert claims(Records(records))[claim].finding == finding


@pytest.mark.parametrize(
    ("four", "spread", "plain", "finding"),
    [
        (960, ABOVE, ABOVE, YES),
        (960, ABOVE, BELOW, PARTLY),
        (960, BELOW, BELOW, PARTLY),
        (400, ABOVE, ABOVE, PARTLY),
        (400, BELOW, BELOW, NO),
    ],
)
def test_the_main_verdict_sums_up_those_of_the_three_sizes(four, spread, plain, finding):
    records = fours(four, four) + curves(16, spread, plain)
    assert main_claim(Records(records)).finding == Finding.NOT_RUN
    claim = main_claim(Records(records + curves(25, spread, plain)))
    assert claim.finding == finding and "guessing gets 30% and 30%" in claim.ours


def test_the_verdicts_come_from_the_users_own_records(tmp_path):
    (tmp_path / "sudoku").mkdir()
    shutil.copy(PUBLISHED / "sudoku/serrm-seed0-train.json", tmp_path / "sudoku")
    with Records.preferring(tmp_path):
        assert {claim.finding for claim in [main_claim(), *claims()]} == {Finding.NOT_RUN}
