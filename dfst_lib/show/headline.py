"""The README's table. `python -m dfst_lib.show.headline` writes it anew from the records."""

import re
from pathlib import Path
from statistics import median_low

from dfst_lib.show.page import table
from dfst_lib.show.published import PAPER
from dfst_lib.show.results import cpu_time, outcomes, recorded, share_proved


def _long_recipe(task: str) -> str:
    records = recorded("results", task, "long")
    if not (tests := [outcome["test"] for outcome in outcomes(records)]):
        return "not run"
    cap = tests[0]["eval_digits"]
    if capped := sum(test["robust"] == cap for test in tests):
        reached = f"≥{cap:,} in {capped} of {len(records)}"
    else:
        seeds = "one seed" if len(records) == 1 else f"median of {len(records)}"
        reached = f"{median_low(test['robust'] for test in tests):,} ({seeds})"
    return f"{reached}, {cpu_time(records, 'training')}"


def headline() -> str:
    rows = []
    for task, paper in PAPER.items():
        fast = recorded("exactness", task, "fast")
        proved = f"{share_proved(fast, detail=False)}, {cpu_time(fast)}"
        rows.append([task, paper.training_digits, f"≥{paper.length:,}", _long_recipe(task), proved])
    header = [
        "Task",
        "Digits trained on",
        "Digits reached: the paper",
        "Our networks",
        "Our tables proved",
    ]
    return table(header, rows).markdown


def with_headline(readme: str) -> str:
    return re.sub(r"(?s)(?<=<!-- table -->\n).*(?=\n<!-- /table -->)", lambda _: headline(), readme)


if __name__ == "__main__":
    path = Path("README.md")
    path.write_text(with_headline(path.read_text(encoding="utf-8")), encoding="utf-8")
