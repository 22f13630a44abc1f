"""Each verdict of the chapter on zero, on made-up records from both sides of its threshold."""

import numpy as np
import pytest

from dfst_book.claims import Finding
from dfst_book.zero import claims, main_claim
from dfst_book.zero.results import book_jobs
from dfst_studies.harness.records import Records
from dfst_studies.zero.data import Run
from dfst_studies.zero.study import TUNED_EXAMPLES

YES, PARTLY, NO = Finding.REPRODUCED, Finding.PARTLY, Finding.NOT_REPRODUCED


def run(test=0.0, counts=True, similarity=None, series="tuned", **settings):
    """The record of the job that makes this run."""
    one = Run(**settings)
    asked = {"base": one.base, "digits": [one.digit], "examples": [one.examples]}
    asked |= {"pretrainings": [one.pretraining], "seed": one.seed}
    jobs = (job for job in book_jobs() if job.fields.series == series)
    (job,) = (job for job in jobs if asked.items() <= job.config.items())
    outcome = vars(one) | {"test": test, "counts": counts, "similarity": similarity}
    return {"job": job.name, "config": job.config, "outcome": {"runs": [outcome]}}


def curves(series, kind, cost, seeds=3):
    """Runs for each seed and number of examples. The examples needed grow with `cost`."""
    return [
        run(np.log1p(n / cost) / 7, series=series, examples=n, pretraining=kind, seed=seed)
        for n in TUNED_EXAMPLES
        for seed in range(seeds)
    ]


def small_study(tuned, crossed, untuned):
    """Records in which filtered English saves these shares, in the three comparisons."""
    found = curves("tuned", "filtered", 0.4) + curves("tuned", "none", 0.4 / (1 - tuned))
    found += curves("crossed", "none", 0.4 / (1 - crossed))
    return found + curves("small", "filtered", 0.4) + curves("small", "none", 0.4 / (1 - untuned))


def verdict(words, records):
    (found,) = (claim for claim in claims(Records(records)) if words in claim.claim)
    return found.finding


def test_without_records_nothing_is_reproduced():
    assert {claim.finding for claim in claims(Records([]))} == {Finding.NOT_RUN, Finding.UNTESTABLE}


@pytest.mark.parametrize(
    ("plain", "pretrained", "finding"), [(0.24, 0.24, YES), (0.24, 0.26, PARTLY), (0.26, 0.26, NO)]
)
def test_zero_shot_fails_below_a_quarter(plain, pretrained, finding):
    assert verdict("fails (4", [run(plain), run(pretrained, pretraining="filtered")]) == finding


def test_a_model_that_cannot_add_confirms_nothing():
    assert verdict("fails (4", [run(0.0, counts=False)]) == Finding.NOT_RUN


@pytest.mark.parametrize(
    ("examples", "score", "finding"),
    [(64, 0.61, YES), (64, 0.59, NO), (1024, 0.91, YES), (1024, 0.89, NO)],
)
def test_a_few_examples_must_pass_the_papers_figure(examples, score, finding):
    records = [run(score, examples=examples, pretraining="filtered"), run(1.0, examples=examples)]
    assert verdict(f"{examples:,} examples are enough (4", records) == finding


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
    ("saved", "finding"),
    [
        ((-0.1, 0.55, 0.55), YES),
        ((0.55, 0.55, 0.45), PARTLY),
        ((0.55, 0.55, -0.05), NO),
        ((0.55, -0.05, 0.55), NO),
    ],
)
def test_the_saving_is_judged_by_every_comparison_at_equal_rates(saved, finding):
    records = small_study(*saved)
    assert verdict("saves examples (4", records) == main_claim(Records(records)).finding == finding


def test_a_saving_whose_resamples_are_often_censored_confirms_only_in_part():
    records = small_study(0.55, 0.55, 0.55)
    late = {"series": "small", "examples": 1024, "counts": False}
    records += [run(**late, seed=seed) for seed in (0, 1)]
    assert verdict("saves examples (4", records) == PARTLY


@pytest.mark.parametrize(
    ("saved", "seeds", "finding"), [(0.55, 3, PARTLY), (-0.05, 3, NO), (0.55, 2, Finding.NOT_RUN)]
)
def test_weights_that_have_read_sums_confirm_a_saving_only_in_part(saved, seeds, finding):
    records = curves("gpt2", "none", 1, seeds) + curves("gpt2", "published", 1 - saved, seeds)
    assert verdict("saves examples (GPT-2", records) == finding


def test_the_main_claim_gives_the_comparisons_against_it():
    ours = main_claim(Records(small_study(0.5, -0.2, -1))).ours
    assert ours.count("% more") == 2 and "% fewer" in ours


def test_runs_below_the_bar_never_settle_that_examples_are_enough():
    records = [run(0.91, False, examples=1024, pretraining="filtered")]
    assert verdict("1,024 examples are enough (4", records) == Finding.NOT_RUN


@pytest.mark.parametrize(("digit", "worst"), [(3, NO), (6, NO), (7, YES)])
def test_the_end_digits_must_be_worse_than_every_other(digit, worst):
    scores = [0.1, 0.3, 0.3, 0.3, 0.4, 0.3, 0.3, 0.1]
    scores[digit] = 0.09
    records = [run(score, series="small", base=8, digit=d) for d, score in enumerate(scores)]
    assert verdict("worst in base 8", records) == worst
    assert verdict("best in base 8", records) == YES
    assert verdict("worst in base 8", records[:1] + records[2:]) == Finding.NOT_RUN


def test_the_best_digit_must_be_a_middle_one():
    records = [run(float(digit == 1), series="small", base=8, digit=digit) for digit in range(8)]
    assert verdict("best in base 8", records) == NO


def test_the_end_digits_have_fewer_neighbours_on_a_line_but_not_on_a_ring():
    apart = abs(np.arange(10) - np.arange(10)[:, None])
    for distance, finding in [(apart, YES), (np.minimum(apart, 10 - apart), NO)]:
        assert (
            verdict(
                "close embeddings", [run(series="small", digit=None, similarity=1 - distance / 4)]
            )
            == finding
        )


def test_a_pretraining_whose_digits_are_all_close_does_not_hide_in_a_mean():
    line = 1 - abs(np.arange(10) - np.arange(10)[:, None]) / 4
    alike = run(series="small", digit=None, pretraining="filtered", similarity=0.99 + line / 100)
    assert (
        verdict("close embeddings", [run(series="small", digit=None, similarity=line), alike])
        == PARTLY
    )
