"""The SE-RRM paper's claims on Sudoku, beside our records."""

from dfst_book.claims import Claim, Finding
from dfst_book.page import NOT_RUN
from dfst_book.results import span
from dfst_book.sudoku.extrapolation import percents
from dfst_book.sudoku.results import PAPER_FSR, PAPER_GPA, PAPER_SCALING, Results
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Records

MINIMAL, HARD = "9x9 minimal", "9x9 top1465"
LARGER = {16: "16x16 goomii17", 25: "25x25 Lloyd"}  #: the test set of each larger size


def _reaches(share: Proportion, percent: float) -> bool:
    return 100 * max(share.interval or [share.value]) >= percent


def _beats(first: Proportion, second: Proportion) -> bool:
    return min(first.interval or [first.value]) > max(second.interval or [second.value])


def _at_nine(results: Results) -> list[Claim]:
    paper, hard = PAPER_FSR[9], results.cell("SE-RRM", HARD)
    first, ours, last = (results.cell("SE-RRM", MINIMAL, step) for step in (1, 16, 128))
    rival = results.cell("Vanilla, augmented", MINIMAL)
    scales = [_beats(ours.fsr, first.fsr), last.fsr > ours.fsr] if first and ours and last else []

    def curve(row: str) -> str:
        found = [results.fsr(row, MINIMAL, step) for step in (1, 128)]
        return NOT_RUN if NOT_RUN in found else " to ".join(found)

    def both(row: str) -> str:
        found = [results.fsr(row, name) for name in (MINIMAL, HARD)]
        words = "{} of minimal puzzles, {} of top1465"
        return NOT_RUN if NOT_RUN in found else words.format(*found)

    shipped = f"{final.fsr.value:.1%}" if (final := results.final(HARD)) else NOT_RUN
    against = (f"{r}: {results.fsr(r, MINIMAL)}" for r in ("SE-RRM", "Vanilla, augmented"))
    return [
        Claim(
            "SE-RRM solves hard 9×9 Sudoku",
            f"FSR {paper['SE-RRM']}% on Sudoku-Extreme",
            f"large: {both('SE-RRM')}; shipped: {shipped} of top1465",
            Finding.of(*(_reaches(cell.fsr, paper["SE-RRM"]) for cell in (ours, hard) if cell)),
        ),
        Claim(
            "It beats the vanilla recurrent model",
            f"FSR {paper['SE-RRM']}% against {paper['TRM']}%",
            "large " + "; ".join(against),
            Finding.of(*([_beats(ours.fsr, rival.fsr)] if ours and rival else [])),
        ),
        Claim(
            "From 1 to 128 test-time steps, it solves ever more",
            f"FSR {PAPER_SCALING[1]:.0f}% to {PAPER_SCALING[128]}%",
            f"large: {curve('SE-RRM')}",
            Finding.of(*scales),
        ),
    ]


def _with_spread(results: Results, name: str) -> str:
    """The Spread recipe's scores, with no rescaling, from its worst seed to its best."""
    scores = percents(results, "spread", name)
    return "our Spread recipe, by seed: " + (f"{span(scores)}%" if scores else NOT_RUN)


def _at_four(results: Results) -> Claim:
    name, paper = "4x4 Black-Phoenix", PAPER_FSR[4]["SE-RRM"]
    ours, checks = NOT_RUN, []
    if (cell := results.final(name)) and (rescaled := results.final(name, kind="adjusted")):
        ours = f"shipped: {cell.fsr.value:.1%}; told the box size: {rescaled.fsr.value:.1%}"
        ours += f"; {_with_spread(results, name)}"
        checks = [_reaches(cell.fsr, paper), cell.fsr.value > 0.5]
    return Claim("Trained on 9×9, it solves 4×4", f"FSR {paper}%", ours, Finding.of(*checks))


def _beyond_nine(results: Results, side: int, name: str) -> Claim:
    ours, checks, guessed = NOT_RUN, [], results.guessing(name)
    cell, rescaled = results.final(name), results.final(name, kind="adjusted")
    if cell and rescaled and guessed:
        guess = Proportion(guessed["blanks"])
        ours = (
            f"shipped: {cell.blanks.value:.1%}, or {cell.cells.value:.1%} with the givens counted; "
            f"told the box size: {rescaled.blanks.value:.1%}; "
            f"{_with_spread(results, name)}; guessing: {guess.value:.1%}"
        )
        checks = [_reaches(cell.blanks, PAPER_GPA[side]), _beats(cell.blanks, guess)]
    claim = f"Trained on 9×9, it fills in many of a {side}×{side} grid's blanks"
    return Claim(claim, f"GPA {PAPER_GPA[side]}%", ours, Finding.of(*checks))


def _at_other_sizes(results: Results) -> list[Claim]:
    return [_at_four(results), *(_beyond_nine(results, *each) for each in LARGER.items())]


def claims(records: Records | None = None) -> list[Claim]:
    """The paper's claims beside our records. Only its own model decides a verdict.

    We lack its test sets, so a figure is reproduced if our interval reaches it on our nearest set.
    """
    results = Results(records)
    return _at_nine(results) + _at_other_sizes(results)


def main_claim(records: Records | None = None) -> Claim:
    """The paper's main claim, from the shipped `serrm` as published, and from guessing.

    It is reproduced if it is at all three other sizes, and not reproduced if it fails at all three.
    """
    results = Results(records)
    claim = "A network trained only on 9×9 Sudoku carries over to other sizes"
    paper = (
        f"solves {PAPER_FSR[4]['SE-RRM']:.0f}% of 4×4 puzzles, and gets {PAPER_GPA[16]:.0f}% of "
        f"the blanks right at 16×16 and {PAPER_GPA[25]:.0f}% at 25×25"
    )
    four, sixteen, largest = map(results.final, ["4x4 Black-Phoenix", *LARGER.values()])
    guesses = [*filter(None, map(results.guessing, LARGER.values()))]
    if not (four and sixteen and largest and guesses):
        return Claim(claim, paper, NOT_RUN, Finding.NOT_RUN)
    guessed = " and ".join(f"{guess['blanks']:.0%}" for guess in guesses)
    ours = (
        f"our far smaller network solves {four.fsr.value:.0%} of 4×4 puzzles, and gets "
        f"{sixteen.blanks.value:.0%} of the blanks right at 16×16 and {largest.blanks.value:.0%} "
        f"at 25×25, where guessing gets {guessed}"
    )
    findings = {each.finding for each in _at_other_sizes(results)}
    return Claim(claim, paper, ours, findings.pop() if len(findings) == 1 else Finding.PARTLY)
