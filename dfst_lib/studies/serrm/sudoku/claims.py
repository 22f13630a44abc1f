"""What SE-RRM's paper says of Sudoku, beside our records. Only its own architecture counts here.

Its test sets were not available, so a figure counts as reproduced if our interval reaches it on
the nearest set that we have.
"""

from dfst_lib.show.claims import Claim, Finding
from dfst_lib.studies.serrm.sudoku.results import (
    PAPER_FSR,
    PAPER_GPA,
    PAPER_SCALING,
    Results,
    Share,
)

MINIMAL, HARD = "9x9 minimal", "9x9 top1465"


def _reaches(share: Share, percent: float) -> bool:
    return 100 * max(share.interval or [share.value]) >= percent


def _beats(first: Share, second: Share) -> bool:
    return min(first.interval or [first.value]) > max(second.interval or [second.value])


def _finding(*checks: bool) -> Finding:
    """With no checks, the jobs have not been run."""
    return Finding.of(*checks) if checks else Finding.UNTESTABLE


def _at_nine(results: Results) -> list[Claim]:
    paper, hard = PAPER_FSR[9], results.cell("SE-RRM", HARD)
    first, ours, last = (results.cell("SE-RRM", MINIMAL, step) for step in (1, 16, 128))
    rival = results.cell("Vanilla, augmented", MINIMAL)
    scales = [_beats(ours.fsr, first.fsr), last.fsr > ours.fsr] if first and ours and last else []
    weights = (results.training("SE-RRM") or {}).get("parameters", 0)
    return [
        Claim(
            "SE-RRM solves hard 9×9 Sudoku",
            f"FSR {paper['SE-RRM']}% on Sudoku-Extreme, with 2M weights",
            f"minimal puzzles: {results.fsr('SE-RRM', MINIMAL)}; "
            f"top1465: {results.fsr('SE-RRM', HARD)}; with {weights:,} weights",
            _finding(*(_reaches(cell.fsr, paper["SE-RRM"]) for cell in (ours, hard) if cell)),
        ),
        Claim(
            "It beats the vanilla recurrent model",
            f"FSR {paper['SE-RRM']}% against {paper['TRM']}%",
            f"SE-RRM: {results.fsr('SE-RRM', MINIMAL)}; vanilla, at equal compute: "
            + results.fsr("Vanilla, augmented", MINIMAL),
            _finding(*([_beats(ours.fsr, rival.fsr)] if ours and rival else [])),
        ),
        Claim(
            "More test-time steps solve more puzzles",
            f"FSR {PAPER_SCALING[1]:.0f}% at 1 step, {PAPER_SCALING[128]}% at 128",
            "; ".join(f"at {n}: {results.fsr('SE-RRM', MINIMAL, n)}" for n in (1, 16, 128)),
            _finding(*scales),
        ),
    ]


def _at_four(results: Results) -> Claim:
    name, paper = "4x4 Black-Phoenix", PAPER_FSR[4]["SE-RRM"]
    cell = results.cell("SE-RRM", name)
    return Claim(
        "Trained on 9×9, it solves 4×4",
        f"FSR {paper}%",
        f"{results.fsr('SE-RRM', name)}; with our rescaling: {results.fsr('Rescaled', name)}",
        _finding(*([_reaches(cell.fsr, paper), cell.fsr.value > 0.5] if cell else [])),
    )


def _beyond_nine(results: Results, side: int, name: str) -> Claim:
    ours = f"{results.gpa('SE-RRM', name)}; with our rescaling: {results.gpa('Rescaled', name)}"
    checks = []
    if (cell := results.cell("SE-RRM", name)) and (about := results.about(name)):
        guess = Share(about["guess"]["blanks"])
        ours += f"; guessing among the allowed digits: {guess.value:.1%}"
        checks = [_reaches(cell.blanks, PAPER_GPA[side]), _beats(cell.blanks, guess)]
    claim = f"Trained on 9×9, it fills in much of a {side}×{side} grid"
    return Claim(claim, f"GPA {PAPER_GPA[side]}%", f"on blanks: {ours}", _finding(*checks))


def claims() -> list[Claim]:
    results = Results()
    larger = {16: "16x16 goomii17", 25: "25x25 Lloyd"}
    return [
        *_at_nine(results),
        _at_four(results),
        *(_beyond_nine(results, *i) for i in larger.items()),
    ]
