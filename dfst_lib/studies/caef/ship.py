"""Copy the recorded model into the package: `python -m dfst_lib.studies.caef.ship`.

Run it in the checkout where `dfst reproduce caef --profile full` left its weights.
"""

from dfst_lib.files import write_atomic
from dfst_lib.studies.caef.records import shipped
from dfst_lib.studies.caef.small_jobs import WEIGHTS
from dfst_lib.studies.caef.solving import SHIPPED
from dfst_lib.studies.neural.weights import file_digest
from dfst_lib.studies.registry import SCRATCH


def main() -> None:
    recorded = shipped()["weights"]
    for path in SCRATCH.glob(f"caef/stage-model-*/{WEIGHTS}"):
        if file_digest(path) == recorded:
            write_atomic(SHIPPED, path.read_bytes())
            return print(f"{SHIPPED}: {recorded}")
    raise SystemExit(f"the recorded weights, {recorded}, are not under {SCRATCH}")


if __name__ == "__main__":
    main()
