"""Copy the best recorded maze model into the package: `python -m dfst_studies.serrm.maze.ship`.

Run it in the checkout where `dfst reproduce maze --profile full` left its models.
"""

from dfst_book.maze.report import best
from dfst_studies.serrm.maze.solver import SHIPPED
from dfst_studies.ship import ship_recorded


def main() -> None:
    ship_recorded("maze", best().record["outcome"]["digest"], SHIPPED)


if __name__ == "__main__":
    main()
