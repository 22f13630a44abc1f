"""Copy the pretrained small transformers into the package: `python -m dfst_studies.zero.ship`.

Run it in the checkout where `dfst reproduce zero --profile full` left them.
"""

from pathlib import Path

from dfst_book.zero.results import Results
from dfst_lib.records.run_folder import PRETRAINED
from dfst_studies.ship import ship_recorded
from dfst_studies.zero.study import STUDY

SHIPPED = ("filtered", "unfiltered")


def shipped(pretraining: str) -> Path:
    return PRETRAINED / STUDY / f"{pretraining}.safetensors"


def main() -> None:
    for kind in SHIPPED:
        ship_recorded(STUDY, (Results().english(kind) or {}).get("weights"), shipped(kind))


if __name__ == "__main__":
    main()
