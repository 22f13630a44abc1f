"""The chapter's tables. Scores are in percent."""

from dfst_book.page import Text, table
from dfst_book.sudoku.results import NOT_RUN, PAPER_FSR, PAPER_GPA, ROWS, Results, Share
from dfst_studies.serrm.sudoku.data import GENERATED, PUBLIC, side_of

EQUIVARIANT = ("SE-RRM", "Rescaled", "Hinted", "Grouped")


def _title(name: str) -> str:
    return name.replace("x", "×", 1)


def _not_run(names: list[str]) -> str:
    return f"\n\n*Not run: {'; '.join(names)}.*" if names else ""


def _takes(row: str, name: str) -> bool:
    return side_of(name) <= 9 or row in EQUIVARIANT


def _pair(results: Results, row: str, name: str) -> str | None:
    """FSR / GPA on blanks, or None if the model cannot take the set."""
    if cell := results.cell(row, name):
        return f"{100 * cell.fsr.value:.0f} / {100 * cell.blanks.value:.0f}"
    return NOT_RUN if _takes(row, name) else None


def _set_table(results: Results, name: str) -> str:
    title, side = f"**{_title(name)}**", side_of(name)
    if not (about := results.about(name)):
        return f"{title}: {NOT_RUN}."
    able = [row for row in results.rows if _takes(row, name)]
    cells = {row: results.cell(row, name) for row in able if (row, side) != ("Rescaled", 9)}
    rows = [(row, *cell) for row, cell in cells.items() if cell]
    guess = ("Guess", *(Share(about["guess"][key]) for key in ("solved", "blanks", "cells")))
    return (
        f"{title} ({'generated' if name in GENERATED else 'public'}; recorded): "
        f"{about['count']:,} puzzles with {about['blanks']:.0f} blanks on average. "
        f"A digit at random gets {100 / side:.1f}% of blanks.\n\n"
        + table(["Model", "FSR", "GPA, blanks", "GPA, all"], [*rows, guess]).markdown
        + _not_run([row for row, cell in cells.items() if not cell])
    )


def set_tables(results: Results, *names: str) -> Text:
    """Every model on each of these sets, after 16 steps."""
    return Text("\n\n".join(_set_table(results, name) for name in names))


def other_sets(results: Results, shown: list[str]) -> Text:
    """FSR / GPA on blanks, on the sets that are not among those `shown`."""
    rows, missing, trained = [], [], [row for row in EQUIVARIANT if results.training(row)]
    for name in sorted((n for n in [*GENERATED, *PUBLIC] if n not in shown), key=side_of):
        if not (about := results.about(name)):
            missing.append(_title(name))
            continue
        pairs = [_pair(results, row, name) for row in trained]
        label = f"{_title(name)} ({about['count']}, {about['blanks']:.0f})"
        rows.append((label, *pairs, f"{100 * about['guess']['blanks']:.0f}"))
    found = table(["Set (puzzles, blanks)", *trained, "Guess"], rows).markdown if rows else ""
    return Text(found + _not_run(missing))


def overview(results: Results, *names: str) -> Text:
    """FSR / GPA on blanks, of every model on each of these sets."""
    rows = [(row, *(_pair(results, row, name) for name in names)) for row in results.rows]
    return table(["FSR / GPA", *map(_title, names)], rows)


def paper_table() -> Text:
    models = list(PAPER_FSR[9])
    rows = [(f"{n}×{n} FSR", *(f"{fsr[m]:g}" for m in models)) for n, fsr in PAPER_FSR.items()]
    gpa = [(f"{n}×{n} GPA", None, None, str(value)) for n, value in PAPER_GPA.items()]
    return table(["As published", *models], [*rows, *gpa])


def costs(results: Results) -> Text:
    """Each model's size and arithmetic, and the CPU hours that its training took or would take."""
    rows, estimates = [], results.outcome(f"{results.scale}-cost") or {}
    for row, (model, _) in ROWS.items():
        if row != "Rescaled" and (cost := estimates.get(model)):
            record = results.records.get(f"{results.scale}-{model}-train")
            hours = f"{cost['cpu_hours']:.1f} (at most)"
            if record and record["device"] == "cpu":
                hours = f"{record['outcome']['history']['seconds'] / 3600:.2f}"
            place = (
                record["hardware"]["gpu" if record["device"] == "cuda" else "cpu"]
                if record
                else NOT_RUN
            )
            rows.append((row, cost["parameters"], f"{cost['flops'] / 1e12:,.0f}", hours, place))
    return table(["Model", "Weights", "TFLOP", "CPU hours", "Trained on"], rows)


def adjustments(results: Results) -> Text:
    rows = [
        (f"{row}, {side}×{side}", *(f"{value:.2f}" for value in adjustment.values()))
        for row in EQUIVARIANT[1:]
        for side, adjustment in (results.training(row) or {}).get("adjustments", {}).items()
    ]
    return table(
        ["Factor on", "Coordinates", "Position logits", "Symbol logits", "Embedding"], rows
    )
