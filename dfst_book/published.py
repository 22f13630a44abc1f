"""What the two papers report. These are quoted, not measured here."""

from typing import NamedTuple


class Published(NamedTuple):
    traces: int
    parameters: int
    training_digits: int
    steps: int
    length: int  #: reached with no error seen; GPU memory set this limit
    follow_up_cap: int  #: the follow-up's longest test
    follow_up_seeds: int  #: of nine, how many reached it


#: arXiv 2511.22751 and, for the last two fields, the result files of arXiv 2611.21486.
PAPER = {
    "add2": Published(20, 1020, 3, 500_000, 3850, 5000, 5),
    "add10": Published(225, 8900, 3, 500_000, 2450, 5000, 5),
    "mult2": Published(750, 5280, 5, 3_000_000, 600, 1000, 3),
    "mult10": Published(10_000, 162_108, 5, 3_000_000, 180, 1000, 2),
}
