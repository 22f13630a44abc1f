"""What the paper claims on ARC, beside our records."""

from dfst_book.arc.report import PAPER, longest, solved
from dfst_book.claims import Claim, Finding


def _ours(generation: int) -> str:
    if not (run := longest(generation)):
        return "not run"
    test, weights = run["outcome"]["test"], run["outcome"]["parameters"]
    return (
        f"{solved(test['model'])} tasks within 10×10, with {weights:,} weights; "
        f"copying the input: {solved(test['copy'])}"
    )


def claims() -> list[Claim]:
    return [
        Claim(
            f"With 2M weights, SE-RRM is about level with TRM on ARC-AGI-{number}",
            f"pass@2 of {PAPER['SE-RRM'][number - 1]}% against {PAPER['TRM'][number - 1]}%",
            _ours(number),
            Finding.UNTESTABLE if longest(number) else Finding.NOT_RUN,
        )
        for number in (1, 2)
    ]
