"""Copy the best recorded maze model into the package: `python -m dfst_lib.studies.serrm.maze.ship`.

Run it in the checkout where `dfst reproduce maze --profile full` left its models.
"""

from dfst_lib.studies.neural.shipping import ship_recorded
from dfst_lib.studies.serrm.maze.report import best
from dfst_lib.studies.serrm.maze.solver import SHIPPED


def main() -> None:
    ship_recorded("maze", best().record["outcome"]["digest"], SHIPPED)


if __name__ == "__main__":
    main()
