"""The tables of the chapter on zero."""

from itertools import product
from statistics import median

import numpy as np
from scipy.stats import spearmanr

from dfst_book.page import Text, listed, table
from dfst_book.results import span
from dfst_book.zero.results import FEW_SHOT, Results
from dfst_book.zero.saving import THRESHOLDS, mean, needed, percent
from dfst_studies.zero.agent import TESTS
from dfst_studies.zero.data import TRAINING
from dfst_studies.zero.study import COMPARED, EXAMPLES, TRACES_WITH_ZERO

KINDS = ("operand", "answer", "both", "2 operands", "3 operands", "4 operands")
CUTOFFS = (0.0, 0.2, 0.4, 0.6, 0.98)


def perplexities(results: Results) -> Text:
    rows = (
        [kind, *(f"{found[text]:,.1f}" for text in ("filtered", "unfiltered", "arithmetic"))]
        for kind, found in results.perplexities().items()
    )
    return table(["Pretraining", "Filtered text", "Raw text", "Arithmetic"], rows)


def tuning(results: Results) -> Text:
    """Validation accuracy at each multiple of the rate, and what was chosen."""
    rows = []
    for record in results.stage("tuning"):
        trials, best = record["outcome"]["trials"], record["outcome"]["chosen"]
        tried = listed(f"×{trial['factor']:g}: {trial['validation']:.1%}" for trial in trials)
        rows.append([record["config"]["pretraining"], tried, f"×{best['factor']:g}", best["steps"]])
    return table(["Pretraining", "Validation, by rate", "Chosen", "Steps"], rows)


def savings(results: Results, pretraining: str) -> Text:
    """The examples needed for each accuracy, and the share that pretraining saves."""
    counts = (needed(EXAMPLES, results.few_shot(kind)) for kind in ("none", pretraining))
    needs = [f"{plain:.0f} / {read:.0f}" for plain, read in zip(*counts, strict=True)]
    found, names = results.savings(pretraining), [*map(percent, THRESHOLDS), "mean"]
    rows = zip(names, [*needs, None], found, (percent(s.censored) for s in found), strict=True)
    header = ["To reach", "Examples needed, without / with", "Saved (95% interval)", "Censored"]
    return table(header, rows)


def by_kind(results: Results) -> Text:
    """Accuracy on each kind of problem, without / with pretraining, by number of examples."""

    def share(kind: str, pretraining: str, examples: int) -> str:
        runs = (run for run in results.runs(pretraining, examples) if run["counts"])
        right, total = np.sum([run["test_by_kind"].get(kind, [0, 0]) for run in runs], 0)
        return percent(right / total)

    counts, rows = (0, *FEW_SHOT), []
    for kind in KINDS:
        cells = (" / ".join(share(kind, p, count) for p in COMPARED) for count in counts)
        rows.append([kind if kind.endswith("operands") else f"0 as {kind}", *cells])
    return table(["Problems", *(f"{count:,} examples" for count in counts)], rows)


def neighbours(results: Results) -> Text:
    """A row for each cutoff at which the digits differ in their numbers of neighbours."""
    rows = []
    for base, kind, cutoff in product(TRAINING, COMPARED, CUTOFFS):
        if np.ptp(found := results.neighbours(kind, base, cutoff)) > 0:
            counts = " ".join(f"{count:.1f}" for count in found)
            rank = spearmanr(found, mean(results.by_digit(kind, base))).statistic
            rows.append([f"{base}, {kind}", cutoff, counts, f"{rank:+.2f}"])
    header = ["Base, pretraining", "Cosine above", "Neighbours of 0, 1, …", "Correlation"]
    return table(header, rows)


def agents(results: Results) -> Text:
    """What the DFST learns from each number of traces with 0."""
    rows = []
    for picking, counts in TRACES_WITH_ZERO.items():
        for count in counts:
            found = (records := results.records.where(picking=picking, examples=count)).outcomes
            missing = span(total - shown for shown, total in (o["rules_covered"] for o in found))
            right = (median(o["network_right"][k] for o in found) for k in ("without", "with"))
            shares = " / ".join(percent(sums / TESTS) for sums in right)
            proved = f"{sum(o['verdict'] == 'proved' for o in found)} of {len(records)}"
            rows.append([f"{count} {picking}" if count else "none", missing, shares, proved])
    header = ["Traces with 0", "Rules never shown", "Network, without / with 0", "Table proved"]
    return table(header, rows)
