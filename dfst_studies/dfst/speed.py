"""The benchmarks. Run them with `--jobs 1` on an idle machine."""

from collections.abc import Callable
from pathlib import Path

from dfst_studies.dfst import waits
from dfst_studies.dfst.bench import PAPER_TASKS, bench, bench_task
from dfst_studies.dfst.costs import evaluation_costs, training_costs
from dfst_studies.dfst.runs import Run
from dfst_studies.dfst.scaling import scaling_point
from dfst_studies.harness.job import Config, Job
from dfst_studies.harness.records import Outcome

#: (length, hidden, batch). 400 steps is the longest mult10 training trace, give or take.
POINTS = {
    "length": [(length, 20, 8) for length in (10, 40, 100, 400, 1000, 4000)],
    "width": [(400, hidden, 8) for hidden in (4, 8, 16, 32, 64, 108)],
    "single": [(4000, hidden, 1) for hidden in (4, 8, 16, 32, 64, 108)],
}
WAITS: dict[str, tuple[Callable[..., Outcome], Config]] = {
    "table": (waits.table_commands, {"task": "add10", "rounds": 3}),
    "networks": (waits.own_networks, {"task": "add2", "steps": 16}),
    "passes": (waits.fused_passes, {}),
    "caef": (waits.caef_answers, {"sum_digits": 100, "product_digits": 10}),
    "universal": (waits.universal_copy, {"bits": 1000}),
}


def task_costs(_: Path, task: str, compiled: bool, size: int) -> Outcome:
    return {
        "pass": bench_task(task, compiled),
        "training": training_costs(task),
        "evaluation": evaluation_costs(task, size),
    }


def gpu_pass(_: Path, task: str, device: str) -> Outcome:
    return bench(task, device=device)[task]


def scaling(_: Path, series: str, points: list[tuple[int, int, int]]) -> Outcome:
    return {"points": [scaling_point(*point) for point in points]}


def _job(run: Run, function: Callable[..., Outcome], config: Config, **where: str) -> Job[Run]:
    return Job("speed", run.name, function, config, where, run)


def jobs(profile: str) -> list[Job[Run]]:
    """`paper` is the benchmark on a GPU."""
    if profile == "paper":
        return [_job(Run(t, "gpu"), gpu_pass, {"task": t}, device="cuda") for t in PAPER_TASKS]
    quick = profile == "quick"
    found = []
    for task in PAPER_TASKS[:1] if quick else PAPER_TASKS:
        size = 20 if quick else {"add2": 600, "add10": 250, "mult2": 180, "mult10": 40}[task]
        config = {"task": task, "compiled": not quick, "size": size}
        found.append(_job(Run(task, "cpu"), task_costs, config))
    for series, points in {"length": POINTS["length"][:2]}.items() if quick else POINTS.items():
        found.append(_job(Run("scaling", series), scaling, {"series": series, "points": points}))
    return found + [_job(Run("waits", name), *job) for name, job in WAITS.items() if not quick]
