"""Copy the recorded models into the package: `python -m dfst_studies.serrm.sudoku.ship`.

Run it where `dfst reproduce sudoku --profile full` left its job folders. The models are those
of the small scale: they are the faster ones, and a laptop can train them again.
"""

from dfst_book.sudoku.results import Results
from dfst_studies.serrm.sudoku.network import SHIPPED, SHIPPED_NAMES, SHIPPED_SCALE
from dfst_studies.ship import ship_recorded


def main() -> None:
    results = Results()
    for name in SHIPPED_NAMES:
        outcome = results.outcome(f"{SHIPPED_SCALE}-{name}-train") or {}
        ship_recorded("sudoku", outcome.get("digest"), SHIPPED / f"{name}.safetensors")


if __name__ == "__main__":
    main()
