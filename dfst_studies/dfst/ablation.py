"""What buys the fast recipe its speed, and how few traces it can do with."""

from typing import Any

from dfst_studies.dfst.runs import Run, seeded
from dfst_studies.harness.job import Job

ADAM = {"optimizer": "adam", "momentum": 0.9}
#: Each changes the fast recipe on add10, and keeps its number of steps.
VARIANTS: dict[str, dict[str, Any]] = {
    "fast": {},
    "cosine": {"schedule": "cosine"},
    "momentum0.9": {"momentum": 0.9},
    "half-rate": {"rate": 0.002},
    "adam": ADAM | {"rate": 0.004},
    "adam-momentum0.98": {"optimizer": "adam"},
    "adam-cosine": ADAM | {"rate": 0.001, "schedule": "cosine"},
    "random-sampler": {"sampler": "random"},
}
TRACES = {"add2": (2, 3, 5, 10, 20, 40), "add10": (25, 50, 100, 150, 225)}


def jobs(profile: str) -> list[Job[Run]]:
    if profile == "quick":
        small = {"steps": 2000, "eval_digits": 10, "test_digits": 10}
        return seeded("ablation", "fast", 1, "add2", **small) + seeded(
            "ablation", "adam", 1, "add2", **small, **ADAM
        )
    found = []
    for label, settings in VARIANTS.items():
        found += seeded("ablation", label, 3, "add10", eval_digits=10, test_digits=400, **settings)
    for task, counts in TRACES.items():
        for count in counts:
            for sampler in ("curated", "random"):
                settings = {
                    "samples": count,
                    "sampler": sampler,
                    "eval_digits": 10,
                    "test_digits": 120,
                }
                found += seeded("ablation", f"{sampler}{count}", 3, task, **settings)
    return found
