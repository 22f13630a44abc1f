"""Copy a study's recorded models into the package: `python -m dfst_studies.ship STUDY...`.

Run it in the checkout where `dfst reproduce STUDY --profile full` left its job folders.
"""

import sys

from dfst_lib.errors import DFSTError
from dfst_studies.harness.registry import study_module
from dfst_studies.harness.shipping import ship


def main(studies: list[str]) -> None:
    try:
        for study in studies or sys.exit(__doc__):
            if not hasattr(module := study_module(study), "shipments"):
                raise DFSTError(f"the study {study} ships no models")
            print(*map(ship, module.shipments()), sep="\n")
    except DFSTError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
