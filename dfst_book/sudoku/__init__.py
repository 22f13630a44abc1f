"""The SE-RRM paper's claims on Sudoku, beside our records. The verdict page states the rules."""

from dfst_book.claims import Claim, Finding
from dfst_book.page import NOT_RUN
from dfst_book.sudoku.results import PAPER_BLANKS, PAPER_SCALING, PAPER_SOLVED, PAPER_TRM, Results
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Records

QUOTED = 40  #: the point of each curve that the claims quote, as a percentage of blank cells


def _reaches(share: Proportion, percent: float) -> bool:
    return 100 * max(share.interval or [share.value]) >= percent


def _beats(first: Proportion, second: Proportion) -> bool:
    return min(first.interval or [first.value]) > max(second.interval or [second.value])


def _percent(share: Proportion | None) -> str:
    return f"{share.value:.0%}" if share else NOT_RUN


def _at_nine(records: Records | None) -> list[Claim]:
    serrm, paper = Results("serrm", 0, records), PAPER_SOLVED[9]
    first, middle, last = (serrm.solved("top1465", steps) for steps in PAPER_SCALING)
    minimal, rival = serrm.solved("minimal"), Results("vanilla", 0, records).solved("minimal")
    return [
        Claim(
            "SE-RRM solves hard 9×9 Sudoku",
            f"{paper}% of Sudoku-Extreme",
            f"{_percent(last)} of top1465",
            Finding.of(*([_reaches(last, paper)] if last else [])),
        ),
        Claim(
            "It beats the vanilla recurrent model",
            f"{paper}% solved against {PAPER_TRM[9]}%",
            f"{_percent(minimal)} of minimal puzzles against {_percent(rival)}",
            Finding.of(*([_beats(minimal, rival)] if minimal and rival else [])),
        ),
        Claim(
            "From 1 to 128 test-time steps, it solves ever more",
            f"{PAPER_SCALING[1]:.0f}% to {PAPER_SCALING[128]}%",
            f"{_percent(first)} to {_percent(last)} of top1465",
            Finding.of(
                *([_beats(middle, first), last > middle] if first and middle and last else [])
            ),
        ),
    ]


def _extrapolates(results: Results, side: int) -> bool:
    """It beats guessing at every point, and reaches the paper's figure where guessing does not."""
    guessing, paper = results.curve(side, "guessing"), PAPER_BLANKS[side]
    points = [(found, guessing[percent]) for percent, found in results.curve(side).items()]
    reached = any(_reaches(found, paper) and not _reaches(guess, paper) for found, guess in points)
    return reached and all(_beats(*point) for point in points)


def _at_other_sizes(records: Records | None) -> list[Claim]:
    both = serrm, plain = Results("serrm", 0, records), Results("no-spread", 0, records)
    fours = [results.solved("4x4") for results in both]
    checks = [_reaches(share, PAPER_SOLVED[4]) for share in fours if share] if all(fours) else []
    ours = "{} with Spread, {} without".format(*map(_percent, fours))
    found = [
        Claim("Trained on 9×9, it solves 4×4", f"{PAPER_SOLVED[4]}%", ours, Finding.of(*checks))
    ]
    for side, paper in PAPER_BLANKS.items():
        curves = serrm.curve(side), plain.curve(side), serrm.curve(side, "guessing")
        ours = (
            f"with {QUOTED}% of the cells blank: {{}} with Spread, {{}} without, {{}} by guessing"
        )
        ours = ours.format(*(_percent(curve.get(QUOTED)) for curve in curves))
        checks = [_extrapolates(results, side) for results in both] if all(curves) else []
        claim = f"Trained on 9×9, it fills in many of a {side}×{side} grid's blanks"
        found.append(Claim(claim, f"{paper}% right", ours, Finding.of(*checks)))
    return found


def claims(records: Records | None = None) -> list[Claim]:
    """The paper's claims beside our records. Only its own network decides a verdict."""
    return _at_nine(records) + _at_other_sizes(records)


def main_claim(records: Records | None = None) -> Claim:
    """The paper's main claim, which sums up those of the three other sizes."""
    claim = "A network trained only on 9×9 Sudoku carries over to other sizes"
    paper = (
        f"solves {PAPER_SOLVED[4]:.0f}% of 4×4 puzzles, and gets {PAPER_BLANKS[16]:.0f}% of the "
        f"blanks right at 16×16 and {PAPER_BLANKS[25]:.0f}% at 25×25"
    )
    findings = {each.finding for each in _at_other_sizes(records)}
    if Finding.NOT_RUN in findings:
        return Claim(claim, paper, NOT_RUN, Finding.NOT_RUN)
    serrm = Results("serrm", 0, records)
    sixteen, largest, *guessed = (
        _percent(serrm.curve(side, how)[QUOTED])
        for how in ("", "guessing")
        for side in PAPER_BLANKS
    )
    ours = (
        f"with an addition of ours to its training, a far smaller network solves "
        f"{_percent(serrm.solved('4x4'))} of 4×4 puzzles; with {QUOTED}% of the cells blank, it "
        f"gets {sixteen} of them right at 16×16 and {largest} at 25×25, where guessing gets "
        f"{' and '.join(guessed)}"
    )
    return Claim(claim, paper, ours, findings.pop() if len(findings) == 1 else Finding.PARTLY)
