"""The tables of the chapter on zero, and its sentences that hold measured figures."""

from collections.abc import Callable, Sequence
from itertools import product
from statistics import median

import numpy as np

from dfst_book.page import NOT_RUN, Text, table
from dfst_book.results import span
from dfst_book.zero.results import (
    CUTOFFS,
    FEW_SHOT,
    SAVING,
    THRESHOLDS,
    Results,
    Saving,
    mean,
    needed,
    savings,
    scores,
)
from dfst_studies.harness.records import Outcome
from dfst_studies.zero.agent import TEST_DIGITS, TESTS
from dfst_studies.zero.data import PRETRAININGS, PUBLISHED, TRAINING, Problem
from dfst_studies.zero.study import (
    COMPARED,
    EXAMPLES,
    PUBLIC,
    SMALL,
    TRACES_WITH_ZERO,
    TUNED_EXAMPLES,
    jobs,
)
from dfst_studies.zero.train import BAR

KINDS = ("operand", "answer", "both", "2 operands", "3 operands", "4 operands")
TARGET_ACCURACY = 0.99


def percent(share: float, places: int = 1) -> str:
    return "–" if np.isnan(share) else f"{share:z.{places}%}".replace("-", "−")


def tested(runs: Sequence[Outcome]) -> str:
    """The mean test score of the runs that count."""
    if not any(run["counts"] for run in runs):
        return "below the bar" if runs else NOT_RUN
    return percent(mean(scores(runs)))


def interval(saving: Saving) -> str:
    return "–" if np.isnan(saving.low) else f"{percent(saving.low, 0)} to {percent(saving.high, 0)}"


def answers_table(problems: Sequence[Problem], complete: Callable[[str], str]) -> Text:
    rows = ([p.question, p.answer, complete(p.question)] for p in problems)
    return table(["Problem", "Answer", "Model's answer"], rows)


def perplexities_table(results: Results) -> Text:
    def row(kind: str) -> list[object]:
        if not (found := results.english(kind)):
            return [kind, NOT_RUN, None, None]
        names = "filtered", "unfiltered", "arithmetic"
        return [kind, *(f"{found['perplexity'][name]:,.1f}" for name in names)]

    return table(["Pretraining", "Filtered text", "Raw text", "Arithmetic"], map(row, PRETRAININGS))


def zero_shot_table(results: Results, pretrained: Results | None = None) -> Text:
    """`pretrained` has the records of pretraining, if `results` does not."""
    rows: list[list[object]] = []
    for kind in PRETRAININGS:
        runs = results.runs(kind)
        validation = percent(mean([run["validation"] for run in runs]))
        rows.append([kind, len(runs), validation, tested(runs)])
    if english := (pretrained or results).english("unfiltered"):
        alone = (percent(english["score"][split]) for split in ("validation", "test"))
        rows.append(["English only", 1, *alone])
    return table(["Pretraining", "Seeds", "Validation", "With 0"], rows)


def by_kind_table(results: Results) -> Text:
    """Accuracy on each kind of problem, without / with pretraining, by number of examples."""
    counts = 0, *FEW_SHOT

    def share(kind: str, pretraining: str, examples: int) -> str:
        runs = [run for run in results.runs(pretraining, examples) if run["counts"]]
        pairs = np.array([run["test_by_kind"].get(kind, [0, 0]) for run in runs]).reshape(-1, 2)
        right, total = pairs.sum(0)
        return percent(right / total, 0) if total else "–"

    def row(kind: str) -> list[str]:
        cells = (" / ".join(share(kind, p, count) for p in COMPARED) for count in counts)
        return [kind if kind.endswith("operands") else f"0 as {kind}", *cells]

    return table(["Problems", *(f"{count:,} examples" for count in counts)], map(row, KINDS))


def savings_table(results: Results, pretraining: str = "filtered") -> Text:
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
    return table(
        ["To reach", "Examples needed, without / with", "Saved", "95% interval", "Censored"], rows
    )


def neighbours_table(results: Results) -> Text:
    """A row for each cutoff at which the digits differ in their numbers of neighbours."""
    rows = []
    for base, kind, cutoff in product(TRAINING, COMPARED, CUTOFFS):
        if np.ptp(found := results.neighbours(kind, base, cutoff)) > 0:
            counts = " ".join(f"{count:.1f}" for count in found)
            rank = results.correlation(kind, base, cutoff)
            rows.append(
                [f"{base}, {kind}", cutoff, counts, None if np.isnan(rank) else f"{rank:+.2f}"]
            )
    header = ["Base, pretraining", "Cosine above", "Neighbours of 0, 1, …", "Correlation"]
    return table(header, rows or [[NOT_RUN, None, None, None]])


def large_table(results: Results) -> Text:
    rows = []
    for kind in PRETRAININGS:
        for examples in EXAMPLES:
            if (runs := results.runs(kind, examples)) or not examples:
                validation = percent(mean([run["validation"] for run in runs]))
                rows.append([kind, examples, len(runs), validation, tested(runs)])
    return table(["Pretraining", "Examples", "Seeds", "Validation", "With 0"], rows)


def agent_table(results: Results) -> Text:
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
    return table(
        ["Traces with 0", "Rules never shown", "Network, sums with 0", "Table proved"], rows
    )


def describe_live(run: Outcome) -> Text:
    validation = f"**Live:** {percent(run['validation'])} on validation problems"
    if run["digit"] is None:
        return Text(f"{validation}. Nothing was held out.")
    late = "curve" in run and not run["counts"]
    return Text(
        f"{validation}, and **{percent(run['test'])}** on problems with {run['digit']}."
        + f" Validation is below the bar of {BAR:.0%}, so that score does not count." * late
    )


def _bar_passed(runs: Sequence[Outcome]) -> str:
    missed = sum(not run["counts"] for run in runs)
    return f"the bar leaves out {missed} of them" if missed else "all passed the bar"


def describe_scope(results: Results) -> Text:
    runs, steps = results.all_runs, SMALL["recipe"]["steps"]
    planned = sum("base" in job.config for job in jobs("full") if job.name.startswith("small-"))
    hours = sum(record["cpu_seconds"] for record in results.done) / 3600
    count = f"{len(runs)}" if len(runs) == planned else f"{len(runs)} of the study's {planned}"
    return Text(
        f"**Recorded:** {count} runs of {steps} steps, in {hours:.1f} CPU-hours with the "
        f"pretraining; {_bar_passed(runs)}. `dfst reproduce zero --profile full` runs them."
    )


def describe_speed(results: Results) -> Text:
    runs = [run for run in results.all_runs if run["pretraining"] == "none"]
    reached = sum(r["validation"] >= TARGET_ACCURACY for r in runs)
    return Text(
        f"From random weights, {reached} of {len(runs)} runs reached "
        f"{TARGET_ACCURACY:.0%} on validation, in {span(round(r['seconds']) for r in runs)} "
        f"CPU-seconds of training."
    )


def describe_reading(results: Results) -> Text:
    found = results.english("filtered") or {}
    return Text(
        f"**Recorded:** perplexity for each character, on held-out addresses and on arithmetic, "
        f"after reading {found['tokens_seen'] / 1e6:.1f} million characters drawn from "
        f"{found['corpus_tokens'] / 1e6:.1f} million. A blind guess among the 14 symbols of "
        "arithmetic would score 14, so no model here knows any. The unfiltered one does worst, as "
        "it has learned from years and sums of money what to expect after a digit."
    )


def describe_saving(results: Results) -> Text:
    found, seeds = results.savings()[-1], len(results.few_shot("none"))
    if np.isnan(found.value):
        return Text("The recorded curves cross no threshold in common, so there is no saving yet.")
    sign = f"So it needed {1 - found.value:.1f} times as many examples. " * (found.value < 0)
    rough = f"Resampling only {seeds} seeds understates the uncertainty. " * (1 < seeds < 4)
    return Text(
        f"**Recorded:** with these rates, the pretrained model saves {percent(found.value, 0)} "
        f"(95% interval: {interval(found)}), "
        f"where the paper reports about {SAVING:.0%}. {sign}{rough}"
        "All seeds share one pretrained model, so the interval leaves out the luck of pretraining."
    )


def tuning_table(results: Results) -> Text:
    """Validation accuracy at each multiple of the rate and each length that was tried."""
    tunings = {
        kind: found for kind in (*PRETRAININGS, PUBLISHED) if (found := results.tuning(kind))
    }
    factors = sorted({trial["factor"] for found in tunings.values() for trial in found["trials"]})
    rows = []
    for kind, found in tunings.items():
        tried = {(t["steps"], t["factor"]): t["validation"] for t in found["trials"]}
        for steps in sorted({steps for steps, _ in tried}):
            scores = [percent(tried.get((steps, factor), np.nan)) for factor in factors]
            chosen = found["chosen"]["steps"] == steps
            rows.append(
                [kind, steps, *scores, f"×{found['chosen']['factor']:g}" if chosen else None]
            )
    return table(["Pretraining", "Steps", *(f"×{factor:g}" for factor in factors), "Chosen"], rows)


def other_savings(tuned: Results, shared: Results) -> Text:
    """The mean saving when each condition has its own rate, and when both have the same."""
    rows = []
    for kind, rates, scratch, pretrained in (
        ("filtered", "each its own", tuned, tuned),
        ("unfiltered", "each its own", tuned, tuned),
        ("filtered", "both the pretrained model's", Results("crossed"), tuned),
        ("filtered", "both ×1", shared, shared),
    ):
        curves = scratch.few_shot("none"), pretrained.few_shot(kind)
        if len(curves[0]) == len(curves[1]):
            found = savings(EXAMPLES, *curves)[-1]
            rows.append([kind, rates, len(curves[0]), percent(found.value, 0), interval(found)])
    return table(["Pretraining", "Rates", "Seeds", "Saved", "95% interval"], rows)


def describe_public_gpt2() -> Text:
    if not (english := Results(PUBLIC).english(PUBLISHED)):
        return Text(f"GPT-2 with no training on arithmetic is {NOT_RUN}.")
    score, perplexity = english["score"], english["perplexity"]
    return Text(
        f"**Recorded:** with its published weights and no training on arithmetic, GPT-2 "
        f"answers {percent(score['validation'])} of the validation problems and "
        f"{percent(score['test'])} of those with 0. Its perplexity is "
        f"{perplexity['unfiltered']:.1f} on raw text and {perplexity['arithmetic']:.0f} on "
        "arithmetic."
    )


def gpt2_table(results: Results) -> Text:
    """Every run's test and validation accuracy, with or without the bar."""

    def cell(runs: Sequence[Outcome], seed: int) -> str:
        for run in runs:
            if run["seed"] == seed:
                mark = "" if run["counts"] else "\N{NO-BREAK SPACE}†"
                return f"{percent(run['test'], 0)} ({percent(run['validation'])}){mark}"
        return NOT_RUN

    rows = [
        [name, seed, *(cell(results.runs(kind, count), seed) for count in TUNED_EXAMPLES)]
        for name, kind in (("published", PUBLISHED), ("random", "none"))
        for seed in sorted({run["seed"] for run in results.all_runs})
    ]
    return table(["Weights", "Seed", *(f"{count:,} examples" for count in TUNED_EXAMPLES)], rows)


def describe_gpt2_saving(results: Results) -> Text:
    """The saving among the runs that count, and whether the runs below the bar would change it."""
    counted, kept = (each.savings(PUBLISHED)[-1] for each in (results, results.without_bar()))
    hours = sum(record["cpu_seconds"] for record in results.done) / 3600
    return Text(
        f"**Recorded:** {len(results.all_runs)} runs in {hours:.1f} CPU-hours, tuning included; "
        f"{_bar_passed(results.all_runs)}. The published weights save "
        f"**{percent(counted.value, 0)}** of the examples (95% interval: {interval(counted)}), "
        f"where the paper reports about {SAVING:.0%}. With the runs below the bar kept, they save "
        f"{percent(kept.value, 0)} ({interval(kept)})."
    )


def describe_agent(results: Results) -> Text:
    def enough(picking: str) -> str:
        for count in TRACES_WITH_ZERO[picking]:
            found = results.agents(picking, count, failed=True)
            if found and all(outcome and outcome["verdict"] == "proved" for outcome in found):
                return f"{count} {picking} traces"
        return f"more {picking} traces than we tried"

    blind = results.agents("random", 0)
    right = {kind: span(o["network_right"][kind] for o in blind) for kind in ("without", "with")}
    return Text(
        f"**Recorded:** with 0 held out, the networks follow the expert on {right['without']} of "
        f"{TESTS} {TEST_DIGITS}-digit sums in which no 0 turns up, and on **{right['with']}** of "
        f"{TESTS} in which one does. Every seed was proved after {enough('random')} with 0, or "
        f"after **{enough('chosen')}**. The network's share is the median over the seeds."
    )
