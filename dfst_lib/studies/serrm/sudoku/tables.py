"""The chapter's tables. Scores are in percent."""

from dfst_lib.show.page import Text, table
from dfst_lib.studies.serrm.sudoku.data import GENERATED, PUBLIC
from dfst_lib.studies.serrm.sudoku.results import PAPER_FSR, PAPER_GPA, ROWS, Results, Share


def _title(name: str) -> str:
    return name.replace("x", "×", 1)


def _side(name: str) -> int:
    return int(name.split("x")[0])


def _set_table(results: Results, name: str) -> str:
    about, side = results.tested("serrm", name), _side(name)
    guess = (Share(about["guess"][key]) for key in ("solved", "blanks", "cells"))
    rows = [
        (row, *results.cell(row, name))
        for row in ROWS
        if results.scores(row, name) and (row, side) != ("Rescaled", 9)
    ]
    header = ["Model", "FSR", "GPA, blanks", "GPA, all"]
    return (
        f"**{_title(name)}** ({'generated' if name in GENERATED else 'public'}; recorded): "
        f"{about['count']:,} puzzles with {about['blanks']:.0f} blanks on average. "
        f"A digit at random gets {100 / side:.1f}% of blanks.\n\n"
        + table(header, [*rows, ("Guess", *guess)]).markdown
    )


def set_tables(results: Results, *names: str) -> Text:
    """Every model on each of these sets, after 16 steps."""
    return Text("\n\n".join(_set_table(results, name) for name in names))


def other_sets(results: Results, shown: list[str]) -> Text:
    """FSR / GPA on blanks, on the sets that are not among those `shown`."""
    rows, best = [], ("SE-RRM", "Rescaled", "Grouped")
    for name in sorted((n for n in [*GENERATED, *PUBLIC] if n not in shown), key=_side):
        about = results.tested("serrm", name)
        pairs = (
            f"{100 * results.fsr(r, name):.0f} / {100 * results.gpa(r, name):.0f}" for r in best
        )
        label = f"{_title(name)} ({about['count']}, {about['blanks']:.0f})"
        rows.append((label, *pairs, f"{100 * about['guess']['blanks']:.0f}"))
    return table(["Set (puzzles, blanks)", *best, "Guess"], rows)


def paper_table() -> Text:
    models = list(PAPER_FSR[9])
    rows = [(f"{n}×{n} FSR", *(f"{fsr[m]:g}" for m in models)) for n, fsr in PAPER_FSR.items()]
    gpa = [(f"{n}×{n} GPA", None, None, str(value)) for n, value in PAPER_GPA.items()]
    return table(["As published", *models], [*rows, *gpa])


def costs(results: Results) -> Text:
    rows = [
        (
            row,
            results[f"train-{model}"]["parameters"],
            f"{results['cost-training'][model]['flops'] / 1e12:,.0f}",
            f"{results['cost-training'][model]['cpu_hours']:.1f}",
        )
        for row, (model, _) in ROWS.items()
        if row != "Rescaled"
    ]
    return table(["Model", "Weights", "TFLOP", "CPU hours, estimated"], rows)


def adjustments(results: Results) -> Text:
    rows = [
        (f"{row}, {side}×{side}", *(f"{value:.2f}" for value in adjustment.values()))
        for row in ("Rescaled", "Grouped")
        for side, adjustment in results[f"train-{ROWS[row][0]}"]["adjustments"].items()
    ]
    return table(
        ["Factor of", "Coordinates", "Position logits", "Symbol logits", "Embedding"], rows
    )
