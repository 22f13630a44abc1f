"""The paper's table, at its sample counts and widths: two published recipes, and ours."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dfst_lib.learn.recipes import PUBLISHED_RECIPES
from dfst_lib.storage.run_folder import PRETRAINED
from dfst_studies.dfst import exactness, own
from dfst_studies.dfst.runs import Run, best_validated, seeded
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Record, Records
from dfst_studies.harness.shipping import Shipment

#: The follow-up's caps for the test, and the lower ones that validation uses along the way.
TEST_DIGITS = {"add2": 5000, "add10": 5000, "mult2": 1000, "mult10": 1000}
VALIDATION_DIGITS = {"add2": 1000, "add10": 400, "mult2": 400, "mult10": 250}
#: Seeds 0 to 8 helped to choose the `long` recipe of mult2, so the next nine are its test.
#: `settled` was chosen while looking at its three seeds, and has no fresh one.
SEEDS: dict[str, dict[str, int | range]] = {
    "long": {"add2": 9, "add10": 9, "mult2": range(9, 18), "mult10": 3},
    "paper": {"add2": 3, "add10": 3, "mult2": 1, "mult10": 1},
    "authors": {"add2": 3, "add10": 3, "mult2": 3, "mult10": 1},
    "settled": {"mult10": 3},
}

#: The paper's 3,000,000 steps on mult10 take five CPU-hours or more. In the `full` profile
#: `authors` has them all, and `paper` this many, with its schedule fitted to them.
MULT10_PAPER_STEPS = 375_000
#: The job `mult10-longer-seed0` asks whether twice the steps of `long` reach further.
MULT10_LONGER_STEPS = 1_200_000
#: The job `mult10-unpenalised-seed0` is `settled` with a penalty too small to act.
#: A weight of 0 would remove the last phase as well.
NEGLIGIBLE_SETTLING = 1e-20


def _caps(task: str) -> dict[str, int]:
    return {"eval_digits": VALIDATION_DIGITS[task], "test_digits": TEST_DIGITS[task]}


def jobs(profile: str, device: str = "cpu") -> list[Job[Run]]:
    """`paper` runs the two published recipes alone, and in full."""
    found = []
    for recipe in PUBLISHED_RECIPES if profile == "paper" else SEEDS:
        if profile == "quick":
            small = {"steps": 3000, "eval_digits": 20, "test_digits": 20, "curve_points": 3}
            found += seeded("results", recipe, 1, "add2", recipe=recipe, **small)
            continue
        for task, seeds in SEEDS[recipe].items():
            caps = _caps(task)
            if (profile, task, recipe) == ("full", "mult10", "paper"):
                caps["steps"] = MULT10_PAPER_STEPS
            found += seeded("results", recipe, seeds, task, recipe=recipe, curve_points=10, **caps)
    if profile == "full":
        caps = _caps("mult10") | {"steps": MULT10_LONGER_STEPS}
        found += seeded("results", "longer", 1, "mult10", recipe="long", **caps)
        control = _caps("mult10") | {"settling": NEGLIGIBLE_SETTLING, "curve_points": 10}
        found += seeded("results", "unpenalised", 1, "mult10", recipe="settled", **control)
    return [replace(job, where={"device": device}) for job in found]


def _smallest_table(records: Records) -> Record:
    """The run whose table has the fewest states, among the proved ones if there are any."""
    proved, unknown = (
        [r for r in records if r["outcome"]["verdict"] == verdict]
        for verdict in ("proved", "unknown")
    )
    return min(proved or unknown, key=lambda record: record["outcome"]["exact"]["states"])


def shipments() -> Iterator[Shipment]:
    """For each task, the network with the best validation length, and the smallest proved table.

    Test scores play no part. The tasks of the study `own` are shipped from here too.
    """
    longer = partial(Records.read("results").of, jobs("full"))
    for name, study, tasks in ("exactness", exactness, TEST_DIGITS), ("own", own, own.TEST_SIZES):
        for task in tasks:
            fast = Records.read(name).of(study.jobs("full"), task=task, label="fast")
            furthest = longer(task=task, label="settled") or longer(task=task, label="long")
            outcome = (network := best_validated(furthest or fast))["outcome"]
            tested = outcome.get("test", outcome["validation"])["robust"]
            yield Shipment(network, outcome["weights"], PRETRAINED / task, tested)
            digest = (table := _smallest_table(fast))["outcome"]["exact"]["weights"]
            yield Shipment(table, digest, PRETRAINED / f"{task}-exact")
