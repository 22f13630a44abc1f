"""The benchmarks. Run them with `--jobs 1` on an idle machine."""

from pathlib import Path
from typing import Any

from dfst_lib.records.sweep import Job
from dfst_lib.speed.bench import PAPER_TASKS, bench, bench_task
from dfst_studies.results.costs import evaluation_costs, training_costs
from dfst_studies.results.runs import seeded
from dfst_studies.results.scaling import scaling_point

#: (length, hidden, batch). 400 steps is the longest mult10 training trace, give or take.
POINTS = {
    "length": [(length, 20, 8) for length in (10, 40, 100, 400, 1000, 4000)],
    "width": [(400, hidden, 8) for hidden in (4, 8, 16, 32, 64, 108)],
    "single": [(4000, hidden, 1) for hidden in (4, 8, 16, 32, 64, 108)],
}


def task_costs(_: Path, task: str, compiled: bool, size: int) -> dict[str, Any]:
    return {
        "pass": bench_task(task, compiled),
        "training": training_costs(task),
        "evaluation": evaluation_costs(task, size),
    }


def gpu_pass(_: Path, task: str, device: str) -> dict[str, Any]:
    return bench(task, device=device)[task]


def scaling(_: Path, series: str, points: list[tuple[int, int, int]]) -> dict[str, Any]:
    return {"points": [scaling_point(*point) for point in points]}


def jobs(profile: str) -> list[Job]:
    """`paper` is the benchmark on a GPU, and one whole run there."""
    if profile == "paper":
        gpu = {"device": "cuda"}
        passes = [Job("speed", f"{t}-gpu", gpu_pass, {"task": t}, gpu) for t in PAPER_TASKS]
        return passes + seeded(
            "speed", "gpu-run", 1, "add10", eval_digits=60, test_digits=400, **gpu
        )
    quick = profile == "quick"
    found = []
    for task in PAPER_TASKS[:1] if quick else PAPER_TASKS:
        size = 20 if quick else {"add2": 600, "add10": 250, "mult2": 180, "mult10": 40}[task]
        config = {"task": task, "compiled": not quick, "size": size}
        found.append(Job("speed", f"{task}-cpu", task_costs, config))
    for series, points in {"length": POINTS["length"][:2]}.items() if quick else POINTS.items():
        found.append(
            Job("speed", f"scaling-{series}", scaling, {"series": series, "points": points})
        )
    return found
