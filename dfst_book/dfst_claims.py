"""What the DFST paper claims of its own networks, beside our records."""

from dfst_book.claims import Claim, Finding
from dfst_book.published import PAPER
from dfst_book.results import outcomes, recorded
from dfst_book.speed import gpu_passes, recorded_costs
from dfst_lib.records.record import load_records

TASKS = {
    "add2": "binary addition",
    "add10": "decimal addition",
    "mult2": "binary multiplication",
    "mult10": "decimal multiplication",
}


def _length(task: str) -> Claim:
    """Reproduced if the paper's recipe reaches its length; partly, if only ours does."""
    paper, parts, reached = PAPER[task], [], []
    for recipe, whose in (("paper", "its"), ("long", "our")):
        records = recorded("results", task, recipe)
        reached.append(sum(o["test"]["robust"] >= paper.length for o in outcomes(records)))
        count = f"{reached[-1]} of {len(records)} seeds" if records else "not run"
        steps = min((o["losses"][-1][0] for o in outcomes(records)), default=paper.steps)
        if recipe == "paper" and steps < paper.steps:
            count += f", in only {steps:,} steps"
        parts.append(f"{whose} recipe: {count}")
    return Claim(
        f"{paper.traces:,} traces of up to {paper.training_digits} digits teach {TASKS[task]}",
        f"no error up to {paper.length:,} digits",
        "; ".join(parts),
        Finding.of(reached[0] > 0, any(reached)),
    )


def _scan() -> Claim:
    """The claim is about a GPU, so a CPU's figures give no verdict."""
    passes = (on_gpu := gpu_passes()) or recorded_costs("pass")
    gains = [row["loop_ms"] / row["scan_ms"] for row in passes.values()]
    where = "on a GPU" if on_gpu else "on one CPU core"
    ours = f"{where}, {min(gains):.2g} to {max(gains):.2g} times the loop's speed"
    finding = Finding.of(*(gain > 1 for gain in gains)) if on_gpu else Finding.NOT_RUN
    return Claim("A parallel scan speeds up training on a GPU", "logarithmic depth", ours, finding)


def _exactness() -> Claim:
    records = [r for task in PAPER for r in recorded("exactness", task, "fast")]
    proved = sum(outcome["verdict"] == "proved" for outcome in outcomes(records))
    whole = outcomes(load_records("results"))
    erring = sum(o["test"]["robust"] < o["test"]["eval_digits"] for o in whole)
    return Claim(
        "What is learned is exact",
        "tested, not proved",
        f"tables are proved in {proved} of {len(records)} fast runs, and in "
        f"{sum(o['verdict'] == 'proved' for o in whole)} of {len(whole)} long and paper ones; "
        f"{erring} of those {len(whole)} networks err within the test",
        Finding.of(proved == len(records), not erring),
    )


def claims() -> list[Claim]:
    return [*map(_length, PAPER), _exactness(), _scan()]
