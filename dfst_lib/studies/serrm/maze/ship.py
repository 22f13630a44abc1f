"""Copy the best recorded maze model into the package: `python -m dfst_lib.studies.serrm.maze.ship`.

Run it in the checkout where `dfst reproduce maze --profile full` left its models.
"""

from dfst_lib.files import write_atomic
from dfst_lib.studies.neural.weights import file_digest
from dfst_lib.studies.registry import SCRATCH
from dfst_lib.studies.serrm.maze.report import best
from dfst_lib.studies.serrm.maze.solver import SHIPPED
from dfst_lib.studies.serrm.maze.study import WEIGHTS


def main() -> None:
    run = best()
    for path in SCRATCH.glob(f"maze/*/{WEIGHTS}"):
        if file_digest(path) == run.record["outcome"]["digest"]:
            write_atomic(SHIPPED, path.read_bytes())
            print(f"shipped the model of {run.job}")
            return
    raise SystemExit(f"the model of {run.job} is not in {SCRATCH}; delete its record, and rerun it")


if __name__ == "__main__":
    main()
