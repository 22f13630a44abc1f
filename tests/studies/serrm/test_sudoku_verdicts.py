"""Each verdict on Sudoku, from made-up records on both sides of its threshold."""

import shutil

import pytest

from dfst_book.claims import Finding
from dfst_book.sudoku import claims, main_claim
from dfst_book.sudoku.results import JOBS
from dfst_studies.harness.records import PUBLISHED, Records
from dfst_studies.serrm.sudoku.jobs import Place

YES, PARTLY, NO = Finding.REPRODUCED, Finding.PARTLY, Finding.NOT_REPRODUCED
HARD, RIVAL, LONGER, FOUR, SIXTEEN, TWENTY_FIVE = range(6)


def scored(puzzles, solved=(0, 0, 0), blanks=0.0, guess=0.0, model="serrm", kind="plain"):
    """1,000 puzzles, after 1, 16 and 128 steps. GPA's interval is 2 points on each side."""
    scores = {"count": 1000, "steps": [1, 16, 128], "solved": solved}
    scores |= {"blanks": [blanks] * 3, "cells": [blanks] * 3}
    scores["intervals"] = {"step": 16, "blanks": [blanks - 0.02, blanks + 0.02]}
    shipped = "9x9" not in puzzles and model == "serrm"
    training = Place("train", "final", seed=0) if shipped else Place("train", "large", model)
    scoring = training._replace(kind="score", puzzles=puzzles)
    return [
        {"job": JOBS[training].name, "outcome": {"digest": "a"}},
        {"job": JOBS[scoring].name, "outcome": {"digest": "a", kind: scores}},
        {"job": "guessing", "outcome": {puzzles: {"guess": {"blanks": guess}}}},
    ]


def solving(puzzles, count, **more):
    return scored(puzzles, (0, count, count), **more)


def against_vanilla(count):
    return solving("9x9 minimal", 900) + solving("9x9 minimal", count, model="vanilla-augmented")


@pytest.mark.parametrize(
    ("claim", "records", "finding"),
    [
        (HARD, solving("9x9 minimal", 990) + solving("9x9 top1465", 925), YES),
        (HARD, solving("9x9 minimal", 990) + solving("9x9 top1465", 920), PARTLY),
        (HARD, solving("9x9 minimal", 920) + solving("9x9 top1465", 920), NO),
        (RIVAL, against_vanilla(850), YES),
        (RIVAL, against_vanilla(870), NO),
        (LONGER, scored("9x9 minimal", (100, 900, 901)), YES),
        (LONGER, scored("9x9 minimal", (100, 900, 900)), PARTLY),
        (LONGER, scored("9x9 minimal", (890, 900, 900)), NO),
        (FOUR, solving("4x4 Black-Phoenix", 945), YES),
        (FOUR, solving("4x4 Black-Phoenix", 940), PARTLY),
        (FOUR, solving("4x4 Black-Phoenix", 500), NO),
        (SIXTEEN, scored("16x16 goomii17", blanks=0.50, guess=0.2), YES),
        (SIXTEEN, scored("16x16 goomii17", blanks=0.49, guess=0.2), PARTLY),
        (SIXTEEN, scored("16x16 goomii17", blanks=0.21, guess=0.2), NO),
        (TWENTY_FIVE, scored("25x25 Lloyd", blanks=0.30, guess=0.2), YES),
        (TWENTY_FIVE, scored("25x25 Lloyd", blanks=0.30, guess=0.5), PARTLY),
        (TWENTY_FIVE, scored("25x25 Lloyd", blanks=0.29, guess=0.5), NO),
    ],
)
def test_a_verdict_follows_the_records(claim, records, finding):
    assert claims(Records(records))[claim].finding == finding


def test_our_own_variants_decide_no_verdict():
    ours = solving("4x4 Black-Phoenix", 1000, kind="adjusted")
    ours += solving("4x4 Black-Phoenix", 1000, model="hinted")
    assert {claim.finding for claim in claims(Records(ours))} == {Finding.NOT_RUN}


@pytest.mark.parametrize(
    ("four", "blanks", "finding"),
    [(960, 0.6, YES), (960, 0.1, PARTLY), (850, 0.1, PARTLY), (400, 0.6, PARTLY), (400, 0.1, NO)],
)
def test_the_main_verdict_sums_up_those_of_the_three_sizes(four, blanks, finding):
    larger = "16x16 goomii17", "25x25 Lloyd"
    records = solving("4x4 Black-Phoenix", four)
    records += [record for name in larger for record in scored(name, blanks=blanks)]
    guessing = {name: {"guess": {"blanks": 0.2}} for name in larger}
    claim = main_claim(Records([*records, {"job": "guessing", "outcome": guessing}]))
    assert claim.finding == finding and "guessing gets 20% and 20%" in claim.ours
    assert main_claim(Records(solving("4x4 Black-Phoenix", four))).finding == Finding.NOT_RUN


def test_the_verdicts_come_from_the_users_own_records(tmp_path):
    (tmp_path / "sudoku").mkdir()
    shutil.copy(PUBLISHED / "sudoku/small-serrm-train.json", tmp_path / "sudoku")
    with Records.preferring(tmp_path):
        assert {claim.finding for claim in [main_claim(), *claims()]} == {Finding.NOT_RUN}
