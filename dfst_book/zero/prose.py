"""The chapter's sentences that hold recorded figures."""

import numpy as np

from dfst_book.page import Text
from dfst_book.results import span
from dfst_book.zero.results import Outcome, Results
from dfst_book.zero.tables import interval, percent
from dfst_studies.zero import settings
from dfst_studies.zero.agent import TEST_DIGITS, TESTS
from dfst_studies.zero.arithmetic import BAR
from dfst_studies.zero.study import PUBLIC, TRACES_WITH_ZERO, jobs

TARGET_ACCURACY = 0.99


def live(run: Outcome) -> Text:
    validation = f"**Live:** {percent(run['validation'])} on validation problems"
    if run["digit"] is None:
        return Text(f"{validation}. Nothing was held out.")
    late = "curve" in run and not run["counts"]
    return Text(
        f"{validation}, and **{percent(run['test'])}** on problems with {run['digit']}."
        + f" Validation is below the bar of {BAR:.0%}, so that score does not count." * late
    )


def scope(results: Results) -> Text:
    runs, steps = results.all_runs, settings.SMALL["recipe"]["steps"]
    planned = sum("base" in job.config for job in jobs("full"))
    hours = sum(record["cpu_seconds"] for record in results.done) / 3600
    missed = sum(not run["counts"] for run in runs)
    bar = f"{missed} missed the bar and are left out" if missed else "all passed the bar"
    count = f"{len(runs)}" if len(runs) == planned else f"{len(runs)} of the study's {planned}"
    return Text(
        f"**Recorded:** {count} runs of {steps} steps, in {hours:.1f} CPU-hours with the "
        f"pretraining; {bar}. `dfst reproduce zero --profile full` runs them."
    )


def speed(results: Results) -> Text:
    runs = [run for run in results.all_runs if run["pretraining"] == "none"]
    reached = sum(r["validation"] >= TARGET_ACCURACY for r in runs)
    return Text(
        f"From random weights, {reached} of {len(runs)} runs reached "
        f"{TARGET_ACCURACY:.0%} on validation, in {span(round(r['seconds']) for r in runs)} "
        f"CPU-seconds of training."
    )


def reading(results: Results) -> Text:
    found = results.english("filtered") or {}
    return Text(
        f"**Recorded:** perplexity for each character, on held-out addresses and on arithmetic, "
        f"after reading {found['tokens_seen'] / 1e6:.1f} million characters drawn from "
        f"{found['corpus_tokens'] / 1e6:.1f} million. A blind guess among the 14 symbols of "
        "arithmetic would score 14. A model can do far worse, by being sure that no `+` will come."
    )


def saving(results: Results) -> Text:
    found, seeds = results.savings()[-1], len(results.few_shot("none"))
    if np.isnan(found.value):
        return Text("The recorded curves cross no threshold in common, so there is no saving yet.")
    sign = f"So it needed {1 - found.value:.1f} times as many examples. " * (found.value < 0)
    rough = f"With {seeds} seeds the interval is too narrow to trust. " * (1 < seeds < 4)
    return Text(
        f"**Recorded: pretraining saves {percent(found.value, 0)}** "
        f"(95% interval: {interval(found)}), "
        f"where the paper reports about 50%. {sign}{rough}All seeds share one pretrained model, "
        "so the interval leaves out the luck of pretraining. Both conditions also share one "
        "learning rate and number of steps, which may suit one better than the other."
    )


def public_gpt2() -> Text:
    smoke = Results(f"{PUBLIC}-smoke")
    (run,), english = smoke.all_runs, smoke.english("published") or {}
    each = run["seconds"] / run["curve"]["step"][-1]
    return Text(
        f"**GPT-2's published weights have only been smoke-tested**, for "
        f"{run['curve']['step'][-1]} steps on a CPU. A step took {each:.0f} CPU-seconds, so two "
        f"hours would give about {round(7200 / each, -2):,.0f} steps. "
        "Before any training its perplexity was "
        f"{english['perplexity']['unfiltered']:.1f} on raw text and "
        f"{english['perplexity']['arithmetic']:.0f} on arithmetic. No 1B model has been run."
    )


def agent(results: Results) -> Text:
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
