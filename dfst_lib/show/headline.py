"""The README's table. `python -m dfst_lib.show.headline` writes it anew from the records."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low

from dfst_lib.records.record import Record
from dfst_lib.show.page import table
from dfst_lib.show.published import PAPER
from dfst_lib.show.results import cpu_time, outcomes, recorded, share_proved


def _reached(records: Sequence[Record]) -> str:
    if not (tests := [outcome["test"] for outcome in outcomes(records)]):
        return "not run"
    cap = tests[0]["eval_digits"]
    if capped := sum(test["robust"] == cap for test in tests):
        return f"≥{cap:,} in {capped} of {len(records)}"
    seeds = "one seed" if len(records) == 1 else f"median of {len(records)}"
    return f"{median_low(test['robust'] for test in tests):,} ({seeds})"


def headline() -> str:
    rows = []
    for task, paper in PAPER.items():
        long, fast = recorded("results", task, "long"), recorded("exactness", task, "fast")
        ours = (
            _reached(long),
            cpu_time(long, "training"),
            share_proved(fast, detail=False),
            cpu_time(fast),
        )
        rows.append([task, paper.training_digits, f"≥{paper.length:,}", *ours])
    header = [
        "Task",
        "Digits trained on",
        "Paper: digits reached",
        "Ours: digits reached",
        "in",
        "Ours: proved",
        "in",
    ]
    return table(header, rows).markdown


def with_headline(readme: str) -> str:
    return re.sub(r"(?s)(?<=<!-- table -->\n).*(?=\n<!-- /table -->)", lambda _: headline(), readme)


if __name__ == "__main__":
    path = Path("README.md")
    path.write_text(with_headline(path.read_text(encoding="utf-8")), encoding="utf-8")
