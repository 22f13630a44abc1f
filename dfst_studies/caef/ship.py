"""Copy the recorded model into the package: `python -m dfst_studies.caef.ship`.

Run it in the checkout where `dfst reproduce caef --profile full` left its weights.
"""

from dfst_book.caef.records import shipped
from dfst_studies.caef.solving import SHIPPED
from dfst_studies.ship import ship_recorded


def main() -> None:
    ship_recorded("caef", shipped()["weights"], SHIPPED)


if __name__ == "__main__":
    main()
