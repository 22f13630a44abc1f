"""The tables in Markdown pages. `python -m dfst_book.summary` writes them anew."""

import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from statistics import median_low

from dfst_book.claims import claims_table
from dfst_book.page import table
from dfst_book.published import PAPER
from dfst_book.results import cpu_time, outcomes, recorded, share_proved
from dfst_lib.files import read_text, write_atomic
from dfst_lib.records.record import Record

PAGES = "README.md", "book/claims.md"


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
        "CPU time",
        "Ours: proved",
        "CPU time",
    ]
    return table(header, rows).markdown


def _claims(module: str) -> str:
    return claims_table(import_module(f"dfst_book.{module}").claims()).markdown


def refreshed(page: str) -> str:
    """The page with each `<!-- table: NAME -->` anew: the headline, or a module's claims."""

    def fill(match: re.Match[str]) -> str:
        body = headline() if match[1] == "headline" else _claims(match[1])
        return f"<!-- table: {match[1]} -->\n{body}\n<!-- /table -->"

    return re.sub(r"(?s)<!-- table: (\S+) -->.*?<!-- /table -->", fill, page)


def main() -> None:
    for path in map(Path, PAGES):
        write_atomic(path, refreshed(read_text(path)))


if __name__ == "__main__":
    main()
