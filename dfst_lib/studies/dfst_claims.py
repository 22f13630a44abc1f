"""What the DFST paper claims of its own networks, beside our records."""

from dfst_lib.records.record import load_records
from dfst_lib.show.claims import Claim, Finding
from dfst_lib.show.published import PAPER
from dfst_lib.show.results import outcomes, recorded
from dfst_lib.show.speed import gpu_passes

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
        parts.append(f"{whose} recipe: {count}")
    return Claim(
        f"{paper.traces:,} traces of up to {paper.training_digits} digits teach {TASKS[task]}",
        f"no error up to {paper.length:,} digits",
        "; ".join(parts),
        Finding.of(reached[0] > 0, any(reached)),
    )


def _scan() -> Claim:
    gains = [row["loop_ms"] / row["scan_ms"] for row in gpu_passes().values()]
    ours = f"on a GPU, {min(gains):.0f} to {max(gains):.0f} times as fast as the loop"
    finding = Finding.of(*(gain > 1 for gain in gains))
    return Claim("A parallel scan speeds up training", "logarithmic depth", ours, finding)


def _exactness() -> Claim:
    records = [r for task in PAPER for r in recorded("exactness", task, "fast")]
    proved = sum(outcome["verdict"] == "proved" for outcome in outcomes(records))
    tests = [o["test"] for o in outcomes(load_records("results"))]
    erring = sum(test["robust"] < test["eval_digits"] for test in tests)
    return Claim(
        "What is learned is exact",
        "tested, not proved",
        f"{proved} of {len(records)} extracted tables are proved; "
        f"{erring} of {len(tests)} fully trained networks err within the test",
        Finding.of(proved == len(records), not erring),
    )


def claims() -> list[Claim]:
    return [*map(_length, PAPER), _exactness(), _scan()]
