"""The tables on SE-RRM as published: the ablation, the final model, and the baselines beside it."""

from itertools import product

from dfst_book.page import NOT_RUN, Text, table
from dfst_book.results import span
from dfst_book.sudoku.results import PAPER_FSR, PAPER_GPA, Cell, Results, cell_of
from dfst_studies.harness.proportion import Proportion
from dfst_studies.serrm.sudoku.choices import FINAL_SETS, RUNS, TESTED
from dfst_studies.serrm.sudoku.jobs import Place
from dfst_studies.serrm.sudoku.study import SHIPPED_JOBS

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
    "scrambled": "scrambled puzzles (ours)",
    "spread": "spread puzzles (ours)",
}
RUN_AS = {"plain": "not rescaled", "adjusted": "rescaled"}
BASELINES = {
    "guess": "Guess",
    "guess without boxes": "Guess, with no boxes",
    "reason without boxes": "Reason, with no boxes",
}
COLUMNS = "4×4 FSR", "9×9 FSR", "16×16 GPA", "25×25 GPA"
PAPER = PAPER_FSR[4]["SE-RRM"], PAPER_FSR[9]["SE-RRM"], PAPER_GPA[16], PAPER_GPA[25]
MEASURES = "solved", "solved", "blanks", "blanks"  # the paper's, at each size
MEASURED = [*zip(FINAL_SETS, MEASURES, strict=True)]
#: The title of each shipped model's row.
TITLES = {"serrm": "Our shipped model, on other puzzles", "serrm-spread": "Our improvement, Spread"}


def _measured(cell: Cell | None, measure: str) -> Proportion | str:
    return NOT_RUN if cell is None else cell.fsr if measure == "solved" else cell.blanks


def percents(results: Results, label: str, name: str) -> list[int]:
    """The score of each recorded seed of one recipe on one test set, with no rescaling."""
    cells = (results.final(name, seed, label=label) for seed in TESTED[label][2])
    scores = (_measured(cell, dict(MEASURED)[name]) for cell in cells)
    return [round(100 * score.value) for score in scores if isinstance(score, Proportion)]


def choices_table(results: Results) -> Text:
    """Each run of the ablation, on validation puzzles."""
    rows: list[list[object]] = []
    guess: list[object] = []
    for run in RUNS:
        name = ", and ".join(CHOICE_NAMES[choice] for choice in run.split("+"))
        if not (found := results.outcome(Place("validate", "choice", run))):
            rows.append([name, *[NOT_RUN] * len(COLUMNS)])
            continue
        pairs = [*zip(found["validation"].values(), MEASURES, strict=True)]
        cells = [_measured(cell_of(scores["plain"]), measure) for scores, measure in pairs]
        rows.append([name, *(f"{100 * c.value:.0f}" for c in cells if isinstance(c, Proportion))])
        guess = [f"{100 * scores['guess'][measure]:.0f}" for scores, measure in pairs]
    rows.append(["(Guess)", *guess])
    return table(["Choice put back", *COLUMNS], rows)


def beside_the_paper(results: Results) -> Text:
    """The paper's four figures, and those of our two recipes with no rescaling."""
    rows: list[list[object]] = [["The paper", *PAPER]]
    for model, title in TITLES.items():
        label, seed = SHIPPED_JOBS[model].group, SHIPPED_JOBS[model].seed or 0
        shipped = (_measured(results.final(name, seed, label=label), m) for name, m in MEASURED)
        spans = (span(percents(results, label, name)) for name in FINAL_SETS)
        rows += [[title, *shipped], ["Its recipe, from the worst seed to the best", *spans]]
    return table(["Percent", *COLUMNS], rows + _baselines(results)[:1])


def _baselines(results: Results) -> list[list[object]]:
    if not (found := results.outcome(Place("guessing"))):
        return []
    return [
        [label, *(Proportion(found[name][key][m]) for name, m in MEASURED)]
        for key, label in BASELINES.items()
    ]


def final_table(results: Results) -> Text:
    """Each seed of the tested models, as published and rescaled, and the baselines."""
    rows: list[list[object]] = []
    for label, (_, _, seeds) in TESTED.items():
        for seed, (kind, how) in product(seeds, RUN_AS.items()):
            cells = [_measured(results.final(name, seed, kind, label), m) for name, m in MEASURED]
            if kind == "plain" or any(cell != NOT_RUN for cell in cells):
                rows.append([f"{label.capitalize().replace('-', ' ')}, seed {seed}, {how}", *cells])
    return table(["Model", *COLUMNS], rows + _baselines(results))
