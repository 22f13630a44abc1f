"""The tables in the README and on the verdict page. `python -m dfst_book.summary` writes them anew.

A study's records come from `./results` if that folder has the study, and else from the package.
Outside a checkout there are no pages to rewrite, so the tables are printed.
"""

import re
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import dfst_book
from dfst_book.claims import claims_table
from dfst_book.page import table
from dfst_book.results import PAPER, furthest, recorded, share_proved, typical_reach, waiting_time
from dfst_lib.errors import DFSTError
from dfst_lib.files import read_text, write_atomic
from dfst_studies.harness.records import Records

PAGES = "README.md", "book/claims.md"


def headline() -> str:
    """The README's table: lengths reached, tables and networks proved, and how long each takes."""
    rows = []
    for task, paper in PAPER.items():
        long, fast = furthest(task), recorded("exactness", task, "fast")
        reached = typical_reach(long), waiting_time(long)
        proved = share_proved(fast, detail=False), waiting_time(fast)
        softmax = recorded("weights", task, "walks")
        weights = share_proved(softmax, detail=False), waiting_time(softmax)
        cells = (f"{result} ({time})" for result, time in (reached, proved, weights))
        rows.append([task, f"≥{paper.length:,}", *cells])
    header = ["Task", "Paper: digits reached", "Ours: digits reached"]
    header += ["Tables proved", "Softmax networks proved"]
    return table(header, rows).markdown


def studies() -> str:
    """The README's results of the related studies: each one's main claims."""
    chosen = {"Zero": "saves examples", "Sudoku": "Trained on 9×9", "CAEF": "pipeline"}
    rows = [
        (study, *claim)
        for study, words in chosen.items()
        for claim in import_module(f"dfst_book.{study.lower()}").claims()
        if words in claim.claim
    ]
    return table(["Study", "Claim", "The paper", "Ours", "Verdict"], rows).markdown


def _table(name: str) -> str:
    if name in ("headline", "studies"):
        return headline() if name == "headline" else studies()
    return claims_table(import_module(f"dfst_book.{name}").claims()).markdown


def refreshed(page: str) -> str:
    """The page with each `<!-- table: NAME -->` anew: a README table, or a module's claims."""

    def fill(match: re.Match[str]) -> str:
        return f"<!-- table: {match[1]} -->\n{_table(match[1])}\n<!-- /table -->"

    return re.sub(r"(?s)<!-- table: (\S+) -->.*?<!-- /table -->", fill, page)


def _modules_with_claims() -> Iterator[str]:
    for _, name, _ in walk_packages(dfst_book.__path__, "dfst_book."):
        try:
            claims = getattr(import_module(name), "claims", None)
        except (ImportError, DFSTError) as error:
            print(f"{name} is left out: {error}", file=sys.stderr)
            continue
        if getattr(claims, "__module__", None) == name:
            yield name.removeprefix("dfst_book.")


def main() -> None:
    """Rewrite the pages in the working directory or, if they are not there, print the tables."""
    pages = [
        path for path in map(Path, PAGES) if path.exists() and "<!-- table:" in read_text(path)
    ]
    with Records.preferring(Path("results")):
        for path in pages:
            write_atomic(path, refreshed(read_text(path)))
        if not pages:
            print(*map(_table, ["headline", *_modules_with_claims()]), sep="\n\n")


if __name__ == "__main__":
    main()
