"""Copy the recorded models into the package: `python -m dfst_lib.studies.serrm.sudoku.ship`.

Run it where `dfst reproduce sudoku --profile full` left its job folders. Each model comes from
the largest scale at which it has been trained.
"""

from dfst_lib.files import write_atomic
from dfst_lib.studies.neural.weights import file_digest
from dfst_lib.studies.registry import SCRATCH
from dfst_lib.studies.serrm.sudoku.network import SHIPPED, SHIPPED_NAMES
from dfst_lib.studies.serrm.sudoku.results import Results
from dfst_lib.studies.serrm.sudoku.study import WEIGHTS


def main() -> None:
    files = {file_digest(path): path for path in SCRATCH.glob(f"sudoku/stage-model-*/{WEIGHTS}")}
    results = Results()
    for name in SHIPPED_NAMES:
        outcome = results.outcome(f"{results.largest(name)}-{name}-train")
        if outcome and outcome["digest"] in files:
            write_atomic(SHIPPED / f"{name}.safetensors", files[outcome["digest"]].read_bytes())
            print(f"{name}: shipped")
        else:
            print(f"{name}: left as it is, as the recorded model is not under {SCRATCH}")


if __name__ == "__main__":
    main()
