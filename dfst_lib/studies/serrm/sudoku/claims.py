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


def _ends(share: Share) -> tuple[float, float]:
    low, high = share.interval or (share.value, share.value)
    return 100 * low, 100 * high


def _beats(first: Share, second: Share) -> bool:
    return _ends(first)[0] > _ends(second)[1]


def _at_nine(results: Results) -> list[Claim]:
    paper, ours = PAPER_FSR[9], results.cell("SE-RRM", MINIMAL).fsr
    hard = results.cell("SE-RRM", HARD).fsr
    rivals = [results.cell(row, MINIMAL).fsr for row in ("Vanilla, augmented", "Vanilla")]
    first, last = (results.cell("SE-RRM", MINIMAL, step).fsr for step in (1, 128))
    return [
        Claim(
            "SE-RRM solves hard 9×9 Sudoku",
            f"FSR {paper['SE-RRM']}% on Sudoku-Extreme",
            f"{ours.value:.1%} of minimal puzzles and {hard.value:.1%} of top1465, with "
            f"{results['train-serrm']['parameters']:,} weights",
            Finding.of(*(_ends(share)[1] >= paper["SE-RRM"] for share in (ours, hard))),
        ),
        Claim(
            "It beats the vanilla recurrent model",
            f"FSR {paper['SE-RRM']}% against {paper['TRM']}%",
            f"{ours.value:.1%} against {max(rivals).value:.1%}, at equal compute",
            Finding.of(*(_beats(ours, rival) for rival in rivals)),
        ),
        Claim(
            "More test-time steps solve more puzzles",
            f"FSR {PAPER_SCALING[1]:.0f}% at 1 step, {PAPER_SCALING[128]}% at 128",
            f"{first.value:.1%} at 1 step, {last.value:.1%} at 128",
            Finding.of(_beats(ours, first), last.value > ours.value),
        ),
    ]


def _at_other_sizes(results: Results) -> list[Claim]:
    small, paper = "4x4 Black-Phoenix", PAPER_FSR[4]["SE-RRM"]
    plain, rescaled = (results.cell(row, small).fsr for row in ("SE-RRM", "Rescaled"))
    found = [
        Claim(
            "Trained on 9×9, it solves 4×4",
            f"FSR {paper}%",
            f"{plain.value:.1%}; {rescaled.value:.1%} with our rescaling",
            Finding.of(_ends(plain)[1] >= paper, plain.value > 0.5),
        )
    ]
    for side, name in ((16, "16x16 goomii17"), (25, "25x25 Lloyd")):
        plain, rescaled = (results.cell(row, name).blanks for row in ("SE-RRM", "Rescaled"))
        guess = Share(results.guess(name)["blanks"])
        found.append(
            Claim(
                f"Trained on 9×9, it fills in much of a {side}×{side} grid",
                f"GPA {PAPER_GPA[side]}%",
                f"{plain.value:.1%} of blanks; {rescaled.value:.1%} with our rescaling; "
                f"guessing among the allowed digits gets {guess.value:.1%}",
                Finding.of(_ends(plain)[1] >= PAPER_GPA[side], _beats(plain, guess)),
            )
        )
    return found


def claims() -> list[Claim]:
    results = Results()
    return _at_nine(results) + _at_other_sizes(results)
