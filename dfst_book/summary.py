"""The computed parts of the README and the verdict page. `python -m dfst_book.summary` writes them.

A study's records come from `./results` if that folder has the study, and else from the package.
Outside a checkout there are no pages to rewrite, so the tables are printed.
"""

import re
from importlib import import_module
from pathlib import Path
from statistics import median_low

from dfst_book.claims import Claim, claims_table
from dfst_book.page import table
from dfst_book.results import PAPER, recorded, share_proved, typical_reach, waiting_time
from dfst_lib.files import read_text, write_atomic
from dfst_studies.harness.records import Records

PAGES = "README.md", "book/claims.md"
#: Each paper, and the module of `dfst_book` that has its `main_claim()`.
PAPERS = {"DFST": "verdicts", "Zero": "zero", "Sudoku": "sudoku", "CAEF": "caef"}
#: The modules of `dfst_book` that have `claims()`.
CLAIMS = "verdicts", "baselines.claims", "zero", "sudoku", "maze", "arc", "caef"


def _proved(records: Records) -> str:
    return f"{share_proved(records, detail=False)}; {waiting_time(records)}"


def _reached(task: str, recipe: str) -> str:
    records = recorded("results", task, recipe)
    return f"{typical_reach(records)}; {waiting_time(records)}"


def headline() -> str:
    """For each task: the lengths reached and the tables proved, and how long each takes."""
    rows: list[list[str | None]] = []
    for task, paper in PAPER.items():
        proved = _proved(recorded("exactness", task, "fast"))
        rows.append([task, f"≥{paper.length:,}", _reached(task, "long"), proved])
    rows.append(["mult10, tuned further", None, _reached("mult10", "settled"), None])
    header = ["Task", "Paper: digits reached", "Ours: digits reached", "Tables proved"]
    return table(header, rows).markdown


def softmax() -> str:
    """For each task: the networks whose weights were proved, and the examples that it took."""
    rows = []
    for task, paper in PAPER.items():
        row: list[object] = [task, paper.traces]
        for runs in (recorded("weights", task, label) for label in ("softmax", "walks")):
            traces = [outcome["traces"] for outcome in runs.outcomes]
            row += [median_low(traces), _proved(runs)] if traces else [None, None]
        rows.append(row)
    header = ["Task", "Paper's examples", "Ours, real only", "Seeds proved"]
    header += ["Ours, real and made-up", "Seeds proved"]
    return table(header, rows).markdown


def _main_claims() -> dict[str, Claim]:
    return {name: import_module(f"dfst_book.{m}").main_claim() for name, m in PAPERS.items()}


def answers() -> str:
    """Each paper's main claim, with one verdict."""
    rows = ((name, *claim) for name, claim in _main_claims().items())
    return table(["Paper", "Main claim", "Its figure", "Ours", "Verdict"], rows).markdown


def studies() -> str:
    """The related studies' main claims, as a list."""
    return "\n".join(
        f"- **{name}.** *{claim}.* The paper: {paper}. Here: {ours}. Verdict: **{finding}**."
        for name, (claim, paper, ours, finding) in _main_claims().items()
        if name != "DFST"
    )


def discovery() -> str:
    """The tables found from examples alone."""
    return import_module("dfst_book.discovery").readme_table()


def _part(name: str) -> str:
    if name in CLAIMS:
        return claims_table(import_module(f"dfst_book.{name}").claims()).markdown
    return {make.__name__: make for make in (headline, softmax, discovery, answers, studies)}[
        name
    ]()


def refreshed(page: str) -> str:
    """The page, with all between each `<!-- table: NAME -->` and its end computed again."""

    def fill(match: re.Match[str]) -> str:
        return f"<!-- table: {match[1]} -->\n{_part(match[1])}\n<!-- /table -->"

    return re.sub(r"(?s)<!-- table: (\S+) -->.*?<!-- /table -->", fill, page)


def main() -> None:
    """Rewrite the pages in the working directory or, if they are not there, print the tables."""
    pages = [
        path for path in map(Path, PAGES) if path.exists() and "<!-- table:" in read_text(path)
    ]
    with Records.preferring(Path("results")):
        for path in pages:
            write_atomic(path, refreshed(read_text(path)))
        if not pages:
            print(*map(_part, ["headline", "softmax", "discovery", "answers", *CLAIMS]), sep="\n\n")


if __name__ == "__main__":
    main()
