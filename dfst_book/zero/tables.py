"""The chapter's tables. Each shows what has been recorded, and says so of what has not."""

from collections.abc import Callable, Sequence
from itertools import product
from statistics import median

import numpy as np

from dfst_book.page import NOT_RUN, Text, table
from dfst_book.results import span
from dfst_book.zero import published
from dfst_book.zero.results import CUTOFFS, Outcome, Results, scores
from dfst_studies.zero.agent import TESTS
from dfst_studies.zero.problems import PRETRAININGS, TRAINING, Problem
from dfst_studies.zero.saving import THRESHOLDS, Saving, mean, needed
from dfst_studies.zero.study import COMPARED, EXAMPLES, TRACES_WITH_ZERO

KINDS = ("operand", "answer", "both", "2 operands", "3 operands", "4 operands")


def percent(share: float, places: int = 1) -> str:
    return "–" if np.isnan(share) else f"{share:.{places}%}".replace("-", "−")


def tested(runs: Sequence[Outcome]) -> str:
    """The mean test score of the runs that count."""
    if not any(run["counts"] for run in runs):
        return "below the bar" if runs else NOT_RUN
    return percent(mean(scores(runs)))


def interval(saving: Saving) -> str:
    return "–" if np.isnan(saving.low) else f"{percent(saving.low, 0)} to {percent(saving.high, 0)}"


def answers(problems: Sequence[Problem], complete: Callable[[str], str]) -> Text:
    rows = ([p.question, p.answer, complete(p.question)] for p in problems)
    return table(["Problem", "Answer", "The live model's"], rows)


def perplexities(results: Results) -> Text:
    def row(kind: str) -> list[object]:
        if not (found := results.english(kind)):
            return [kind, NOT_RUN, None, None]
        names = "filtered", "unfiltered", "arithmetic"
        return [kind, *(f"{found['perplexity'][name]:,.1f}" for name in names)]

    return table(["Pretraining", "Filtered text", "Raw text", "Arithmetic"], map(row, PRETRAININGS))


def zero_shot(results: Results) -> Text:
    rows: list[list[object]] = []
    for kind in PRETRAININGS:
        runs = results.runs(kind)
        validation = percent(mean([run["validation"] for run in runs]))
        rows.append([kind, len(runs), validation, tested(runs)])
    if english := results.english("unfiltered"):
        alone = (percent(english["score"][split]) for split in ("validation", "test"))
        rows.append(["English only", 1, *alone])
    return table(["Pretraining", "Seeds", "Validation", "With 0"], rows)


def by_kind(results: Results) -> Text:
    """Without and with pretraining, for each number of examples."""
    counts = 0, *published.FEW_SHOT

    def share(kind: str, pretraining: str, examples: int) -> str:
        runs = [run for run in results.runs(pretraining, examples) if run["counts"]]
        pairs = np.array([run["test_by_kind"].get(kind, [0, 0]) for run in runs]).reshape(-1, 2)
        right, total = pairs.sum(0)
        return percent(right / total, 0) if total else "–"

    rows = (
        [name, *(" / ".join(share(kind, p, count) for p in COMPARED) for count in counts)]
        for name, kind in zip(
            ("0 as operand", "0 as answer", "0 as both", *KINDS[3:]), KINDS, strict=True
        )
    )
    return table(["Problems", *(f"{count:,} examples" for count in counts)], rows)


def savings(results: Results, pretraining: str = "filtered") -> Text:
    counts = [needed(EXAMPLES, results.few_shot(kind)) for kind in ("none", pretraining)]
    needs = [
        " / ".join("?" if np.isnan(count) else f"{count:.0f}" for count in pair)
        for pair in zip(*counts, strict=True)
    ]
    names = [*(percent(threshold, 0) for threshold in THRESHOLDS), "mean"]
    rows = []
    for name, need, found in zip(names, [*needs, None], results.savings(pretraining), strict=True):
        value = "censored" if np.isnan(found.value) else percent(found.value, 0)
        rows.append([name, need, value, interval(found), percent(found.censored, 0)])
    return table(["To reach", "Without / with", "Saved", "95% interval", "Censored"], rows)


def neighbours(results: Results) -> Text:
    rows = []
    for base, kind, cutoff in product(TRAINING, COMPARED, CUTOFFS):
        if len(results.similarity(kind, base)):
            counts = " ".join(f"{count:.0f}" for count in results.neighbours(kind, base, cutoff))
            rank = results.correlation(kind, base, cutoff)
            rows.append(
                [f"{base}, {kind}", cutoff, counts, None if np.isnan(rank) else f"{rank:+.2f}"]
            )
    header = ["Base, pretraining", "Cosine above", "Neighbours of 0, 1, …", "Correlation"]
    return table(header, rows or [[NOT_RUN, None, None, None]])


def large(results: Results) -> Text:
    rows = []
    for kind in PRETRAININGS:
        for examples in EXAMPLES:
            if (runs := results.runs(kind, examples)) or not examples:
                validation = percent(mean([run["validation"] for run in runs]))
                rows.append([kind, examples, len(runs), validation, tested(runs)])
    return table(["Pretraining", "Examples", "Seeds", "Validation", "With 0"], rows)


def agent(results: Results) -> Text:
    rows = []
    for picking, counts in TRACES_WITH_ZERO.items():
        for count in counts:
            if not (found := results.agents(picking, count)):
                continue
            proved = sum(outcome["verdict"] == "proved" for outcome in found)
            rows.append(
                [
                    f"{count} {picking}" if count else "none",
                    span(o["rules_covered"][1] - o["rules_covered"][0] for o in found),
                    percent(median(o["network_right"]["with"] for o in found) / TESTS, 0),
                    f"{proved} of {len(results.agents(picking, count, failed=True))}",
                ]
            )
    return table(["Traces with 0", "Rules never shown", "Network, sums with 0", "Proved"], rows)
