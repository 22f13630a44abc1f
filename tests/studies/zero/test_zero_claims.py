"""Each verdict of the chapter on zero, on made-up records from both sides of its threshold."""

import numpy as np
import pytest

from dfst_book.claims import Finding
from dfst_book.zero import claims
from dfst_studies.harness.records import Records
from dfst_studies.zero.data import Run
from dfst_studies.zero.study import EXAMPLES

YES, PARTLY, NO = Finding.REPRODUCED, Finding.PARTLY, Finding.NOT_REPRODUCED


def run(test=0.0, counts=True, similarity=None, **settings):
    outcome = vars(Run(**settings)) | {"test": test, "counts": counts, "similarity": similarity}
    label = "small" if "digit" in settings else "tuned"
    return {"job": f"{label}-{settings}", "config": {}, "outcome": {"runs": [outcome]}}


def curves(costs):
    """Three seeds for each (label, pretraining). The examples needed grow with its cost."""
    return [
        run(np.log1p(count / cost) / 7, examples=count, pretraining=kind, seed=seed)
        | {"job": f"{label}-{kind}-examples{count}-seed{seed}"}
        for (label, kind), cost in costs.items()
        for count in EXAMPLES
        for seed in range(3)
    ]


def verdict(words, records):
    (found,) = (claim for claim in claims(Records(records)) if words in claim.claim)
    return found.finding


def test_without_records_nothing_is_reproduced():
    assert {claim.finding for claim in claims(Records([]))} == {Finding.NOT_RUN, Finding.UNTESTABLE}


@pytest.mark.parametrize(
    ("plain", "pretrained", "finding"), [(0.24, 0.24, YES), (0.24, 0.26, PARTLY), (0.26, 0.26, NO)]
)
def test_zero_shot_fails_below_a_quarter(plain, pretrained, finding):
    assert (
        verdict("Zero-shot, 4 layers", [run(plain), run(pretrained, pretraining="filtered")])
        == finding
    )


def test_a_model_that_cannot_add_confirms_nothing():
    assert verdict("Zero-shot, 4 layers", [run(0.0, counts=False)]) == Finding.NOT_RUN


@pytest.mark.parametrize(
    ("examples", "score", "finding"),
    [(64, 0.61, YES), (64, 0.59, NO), (1024, 0.91, YES), (1024, 0.89, NO)],
)
def test_a_few_examples_must_pass_the_papers_figure(examples, score, finding):
    records = [run(score, examples=examples, pretraining="filtered"), run(1.0, examples=examples)]
    assert verdict(f"{examples:,} examples are enough, 4", records) == finding


@pytest.mark.parametrize(
    ("filtered", "raw", "finding"), [(15, 13, YES), (13, 13, NO), (99, 15, Finding.UNTESTABLE)]
)
def test_the_filter_is_judged_only_if_raw_text_teaches_arithmetic(filtered, raw, finding):
    records = [
        {
            "job": f"small-english-{kind}",
            "config": {"pretraining": kind},
            "outcome": {"perplexity": {"arithmetic": perplexity}},
        }
        for kind, perplexity in {"none": 96, "filtered": filtered, "unfiltered": raw}.items()
    ]
    assert verdict("Filtered English", records) == finding


@pytest.mark.parametrize(
    ("saved", "seeds", "finding"),
    [(0.55, 3, YES), (0.45, 3, PARTLY), (-0.05, 3, NO), (0.55, 2, Finding.NOT_RUN)],
)
def test_the_saving_must_be_positive_and_reach_a_half(saved, seeds, finding):
    records = [
        run(np.log1p(count / cost) / 7, examples=count, pretraining=kind, seed=seed)
        for kind, cost in {"none": 1, "filtered": 1 - saved}.items()
        for count in EXAMPLES
        for seed in range(seeds)
    ]
    assert verdict("saves examples, 4", records) == finding


@pytest.mark.parametrize(("control", "finding"), [(1, YES), (0.4, PARTLY)])
def test_a_saving_that_the_rate_alone_gives_is_only_partly_reproduced(control, finding):
    costs = {("tuned", "none"): 1, ("tuned", "filtered"): 0.45, ("crossed", "none"): control}
    assert verdict("saves examples, 4", curves(costs)) == finding


def test_runs_below_the_bar_never_settle_that_examples_are_enough():
    records = [run(0.91, False, examples=1024, pretraining="filtered")]
    assert verdict("1,024 examples are enough, 4", records) == Finding.NOT_RUN


@pytest.mark.parametrize(
    ("first", "last", "finding"), [(0.2, 0.2, YES), (0.2, 0.4, PARTLY), (0.4, 0.4, NO)]
)
def test_both_end_digits_must_do_worse_than_the_middle(first, last, finding):
    scores = [first, *[0.3] * 6, last]
    records = [run(score, base=8, digit=digit) for digit, score in enumerate(scores)]
    assert verdict("Base 8", records) == finding
    assert verdict("Base 8", records[:1] + records[2:]) == Finding.NOT_RUN


def test_the_end_digits_have_fewer_neighbours_on_a_line_but_not_on_a_ring():
    apart = abs(np.arange(10) - np.arange(10)[:, None])
    for distance, finding in [(apart, YES), (np.minimum(apart, 10 - apart), NO)]:
        assert verdict("close digits", [run(digit=None, similarity=1 - distance / 4)]) == finding


def test_a_pretraining_whose_digits_are_all_close_does_not_hide_in_a_mean():
    line = 1 - abs(np.arange(10) - np.arange(10)[:, None]) / 4
    alike = run(digit=None, pretraining="filtered", similarity=0.99 + line / 100)
    assert verdict("close digits", [run(digit=None, similarity=line), alike]) == PARTLY
