"""The DFST paper's claims, each with the verdict that our records give."""

from dfst_book.claims import Claim, Finding
from dfst_book.page import NOT_RUN
from dfst_book.results import PAPER, TASKS, recipe_groups, recorded, shortfall, span
from dfst_book.speed import gpu_passes, recorded_costs
from dfst_lib.learn.recipes import PUBLISHED_RECIPES
from dfst_studies.harness.records import Records


def _reaching(task: str, records: Records) -> int:
    """How many of these runs made no mistake up to the paper's length."""
    return sum(outcome["test"]["robust"] >= PAPER[task].length for outcome in records.outcomes)


def length_claim(task: str, results: Records) -> Claim:
    """Reproduced if a seed of a published recipe reaches the length; partly, if only ours does."""
    paper, parts, reached = PAPER[task], [], set()
    groups = list(recipe_groups(task, results))
    for recipe, name, records in groups:
        note = shortfall(task, records) if recipe in PUBLISHED_RECIPES else ""
        share = f"{_reaching(task, records)} of {len(records)} seeds{note}"
        parts.append(f"{name}: {share if records else NOT_RUN}")
        reached |= {recipe} if _reaching(task, records) else set()
    checks = bool(reached.intersection(PUBLISHED_RECIPES)), bool(reached)
    return Claim(
        f"{paper.traces:,} traces of up to {paper.training_digits} digits teach {TASKS[task]}",
        f"no error up to {paper.length:,} digits",
        "; ".join(parts),
        Finding.of(*checks) if any(records for *_, records in groups) else Finding.NOT_RUN,
    )


def exactness_claim(results: Records, exactness: Records) -> Claim:
    """Reproduced if each fast run's table is proved, and no network of a longer run errs."""
    fast = Records(r for task in PAPER for r in recorded("exactness", task, "fast", exactness))
    proved, longer = [o["verdict"] for o in fast.outcomes].count("proved"), results.outcomes
    erring = sum(o["test"]["robust"] < o["test"]["eval_digits"] for o in longer)
    return Claim(
        "What is learned is exact",
        "tested, not proved",
        f"tables are proved in {proved} of {len(fast)} fast runs, and in "
        f"{sum(o['verdict'] == 'proved' for o in longer)} of {len(longer)} longer ones; "
        f"{erring} of those {len(longer)} linear networks err within the test",
        Finding.of(proved == len(fast), not erring) if fast and longer else Finding.NOT_RUN,
    )


def scan_claim(speed: Records) -> Claim:
    """Reproduced if the scan beats the loop on a GPU, on every task. A CPU gives no verdict."""
    passes = (on_gpu := gpu_passes(speed)) or recorded_costs("pass", speed)
    gains = [row["loop_ms"] / row["scan_ms"] for row in passes.values()]
    where = "on a GPU" if on_gpu else "on one CPU core"
    return Claim(
        "A parallel scan speeds up training on a GPU",
        "logarithmic depth",
        f"{where}, {min(gains):.2g} to {max(gains):.2g} times the loop's speed"
        if gains
        else NOT_RUN,
        Finding.of(*(gain > 1 for gain in gains)) if on_gpu else Finding.NOT_RUN,
    )


def main_claim() -> Claim:
    """The paper's table as a whole: reproduced if each of its four lengths is."""
    results, lengths = Records.read("results"), [paper.length for paper in PAPER.values()]
    held = [length_claim(task, results).finding == Finding.REPRODUCED for task in PAPER]
    theirs = [(t, recorded("results", t, r, results)) for t in PAPER for r in PUBLISHED_RECIPES]
    reached = sum(_reaching(task, records) for task, records in theirs)
    ours = sum(_reaching(task, recorded("results", task, "long", results)) > 0 for task in PAPER)
    return Claim(
        "A tiny network that watches short calculations gets far longer ones exactly right",
        f"no mistake up to {span(lengths, ',')} digits, on four tasks",
        f"the authors' ways of training get that far on {sum(held)} of the tasks, in {reached} of "
        f"{sum(len(records) for _, records in theirs)} runs; our own way does on {ours}",
        Finding.of(*held),
    )


def claims() -> list[Claim]:
    """What the DFST paper claims of its own networks, with our verdict on each."""
    results, exactness, speed = map(Records.read, ("results", "exactness", "speed"))
    lengths = [length_claim(task, results) for task in PAPER]
    return [*lengths, exactness_claim(results, exactness), scan_claim(speed)]
