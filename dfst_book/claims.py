"""A paper's claims beside what our records say."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from dfst_book.page import NOT_RUN, Text, table


class Finding(StrEnum):
    REPRODUCED = "reproduced"
    PARTLY = "partly reproduced"
    NOT_REPRODUCED = "not reproduced"
    UNTESTABLE = "not testable at this scale"
    NOT_RUN = NOT_RUN

    @classmethod
    def of(cls, *checks: bool) -> "Finding":
        """From comparisons of our records with the claim; there are none without records.

        >>> print(Finding.of(True, False))
        partly reproduced
        """
        if not checks:
            return cls.NOT_RUN
        return cls.REPRODUCED if all(checks) else cls.PARTLY if any(checks) else cls.NOT_REPRODUCED


class Claim(NamedTuple):
    """One row of the verdict page."""

    claim: str
    paper: str  #: the paper's figure
    ours: str  #: computed from the records
    finding: Finding


def claims_table(claims: Iterable[Claim]) -> Text:
    return table(["Claim", "The paper", "Ours", "Verdict"], claims)
