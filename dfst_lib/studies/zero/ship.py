"""Copy the pretrained small transformers into the package: `python -m dfst_lib.studies.zero.ship`.

Run it in the checkout where `dfst reproduce zero --profile full` left them.
"""

from pathlib import Path

from dfst_lib.files import write_atomic
from dfst_lib.records.run_folder import PRETRAINED
from dfst_lib.studies.neural.weights import file_digest
from dfst_lib.studies.registry import SCRATCH
from dfst_lib.studies.zero.experiments import WEIGHTS
from dfst_lib.studies.zero.results import recorded
from dfst_lib.studies.zero.study import STUDY

SHIPPED = ("filtered", "unfiltered")


def shipped(pretraining: str) -> Path:
    return PRETRAINED / STUDY / f"{pretraining}.safetensors"


def main() -> None:
    for kind in SHIPPED:
        digest = (recorded().english(kind) or {}).get("weights")
        made = (SCRATCH / STUDY).glob(f"stage-{kind}-*/{WEIGHTS}")
        if path := next((path for path in made if file_digest(path) == digest), None):
            write_atomic(shipped(kind), path.read_bytes())
        print(f"{kind}: {path or 'left as it is, as the recorded weights are not here'}")


if __name__ == "__main__":
    main()
