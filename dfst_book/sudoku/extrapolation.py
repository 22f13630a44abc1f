"""The tables on SE-RRM as published: the ablation, the final model, and the baselines beside it."""

from dfst_book.page import NOT_RUN, Text, listed, table
from dfst_book.sudoku.results import PAPER_FSR, PAPER_GPA, Cell, Results, cell_of
from dfst_studies.proportion import Proportion
from dfst_studies.serrm.sudoku.choices import FINAL_SEEDS, FINAL_SETS, RUNS

CHOICE_NAMES = {
    "ours": "none",
    "rotary": "heads of 64, at rotary base 10,000",
    "dropout": "attention dropout of 0.2",
    "decay": "weight decay of 1",
    "mild-decay": "weight decay of 0.25",
    "cycles": "three rounds in a step",
    "padding": "a padding symbol",
    "stablemax": "the stablemax loss",
    "adam": "Adam-atan2, with averaged weights",
    "extreme": "Sudoku-Extreme as half of the data",
}
BASELINES = {
    "guess": "Guess",
    "guess without boxes": "Guess, with no boxes",
    "reason without boxes": "Reason, with no boxes",
}
COLUMNS = "4×4 FSR", "9×9 FSR", "16×16 GPA", "25×25 GPA"
PAPER = PAPER_FSR[4]["SE-RRM"], PAPER_FSR[9]["SE-RRM"], PAPER_GPA[16], PAPER_GPA[25]
MEASURES = "solved", "solved", "blanks", "blanks"  # the paper's, at each size


def _measured(cell: Cell | None, measure: str) -> Proportion | str:
    return NOT_RUN if cell is None else cell.fsr if measure == "solved" else cell.blanks


def choices_table(results: Results) -> Text:
    """Each run of the ablation, on validation puzzles."""
    rows: list[list[object]] = []
    guess: list[object] = []
    for run in RUNS:
        name = ", and ".join(CHOICE_NAMES[choice] for choice in run.split("+"))
        if not (found := results.outcome(f"choice-{run}")):
            rows.append([name, *[NOT_RUN] * len(COLUMNS)])
            continue
        pairs = [*zip(found["validation"].values(), MEASURES, strict=True)]
        cells = [_measured(cell_of(scores["plain"]), measure) for scores, measure in pairs]
        rows.append([name, *(f"{100 * c.value:.0f}" for c in cells if isinstance(c, Proportion))])
        guess = [f"{100 * scores['guess'][measure]:.0f}" for scores, measure in pairs]
    return table(["Choice put back", *COLUMNS], [*rows, ["(Guess)", *guess]])


def beside_the_paper(results: Results) -> Text:
    """The paper's four figures, and the shipped model's with none of our corrections."""
    pairs = zip(FINAL_SETS, MEASURES, strict=True)
    ours = [_measured(results.final(name), measure) for name, measure in pairs]
    rows = [["The paper", *PAPER], ["Ours, on other puzzles", *ours]]
    return table(["Percent", *COLUMNS], rows)


def final_table(results: Results) -> Text:
    """Each seed of the final model, as published and rescaled, and the baselines."""
    pairs, rows = [*zip(FINAL_SETS, MEASURES, strict=True)], list[list[object]]()
    for seed in FINAL_SEEDS:
        for kind, label in (("plain", "as published"), ("adjusted", "rescaled")):
            cells = [_measured(results.final(name, seed, kind), measure) for name, measure in pairs]
            if kind == "plain" or any(cell != NOT_RUN for cell in cells):
                rows.append([f"Seed {seed}, {label}", *cells])
    if found := results.outcome("guessing"):
        for key, label in BASELINES.items():
            rows.append([label, *(Proportion(found[name][key][m]) for name, m in pairs)])
    return table(["Model", *COLUMNS], rows)


def describe_final(results: Results) -> Text:
    """The final model's data, and what counting the givens does to its scores."""
    if not (trained := results.outcome("final-seed0-train")):
        return Text(f"The final model is {NOT_RUN}.")
    larger = (results.final(name) for name in [*FINAL_SETS][2:])
    shares = listed(f"{cell.cells.value:.0%}" for cell in larger if cell).replace(";", " and")
    offered, removed = (trained["extreme"][key] for key in ("offered", "removed"))
    return Text(
        f"Of {offered:,} Sudoku-Extreme puzzles, {removed} were removed for matching a held-out "
        f"one. With the givens counted, seed 0's GPA as published is **{shares}** at 16×16 and "
        f"25×25, where the paper reports {PAPER_GPA[16]:.0f}% and {PAPER_GPA[25]:.0f}%."
    )
