"""The training pool, the generated validation and test sets, and the public sets."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file, save

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.files import write_atomic
from dfst_studies.neural.stages import shared_stage
from dfst_studies.serrm.sudoku.puzzles import Puzzles, generate, pattern, rearranged, solution_of
from dfst_studies.serrm.sudoku.reading import SIZES, read_puzzles
from dfst_studies.serrm.sudoku.search import units_of

TRAINING, VALIDATION, TEST = range(3)  # streams of random numbers


class Kind(NamedTuple):
    side: int
    blanks: int | None = None
    difficulty: str | None = None


GENERATED = {
    "4x4": Kind(4, 9),
    "4x4 minimal": Kind(4),
    "9x9 minimal": Kind(9),
    "9x9 easy": Kind(9, None, "easy"),
    "9x9 medium": Kind(9, None, "medium"),
    "9x9 hard": Kind(9, None, "hard"),
    "16x16": Kind(16, 155, "easy"),
    "16x16 hard": Kind(16, 155, "hard"),
    "25x25": Kind(25, 187),
    "25x25 sparse": Kind(25, 300),
}
VALIDATED = {4: "4x4", 9: "9x9 minimal", 16: "16x16", 25: "25x25"}  #: fresh puzzles of these kinds
#: Files under `sudoku/` in a folder that `dfst download` has filled.
PUBLIC = {
    "4x4 Black-Phoenix": "4x4_blackphoenix.tsv",
    "9x9 top1465": "9x9_magictour_top1465.txt",
    "9x9 17-clue": "9x9_17clue_sample.txt.gz",
    "9x9 forum hardest": "9x9_forum_hardest_1106.txt",
    "16x16 goomii17": "16x16_goomii17.csv.gz",
    "16x16 Lloyd": "16x16_lloyd_unique.csv",
    "25x25 Lloyd": "25x25_lloyd_unique.csv",
}


def side_of(name: str) -> int:
    return int(name.split("x")[0])


def is_only_solution(grid: np.ndarray, solution: np.ndarray) -> bool:
    """By a SAT solver, which shares no reasoning with the generator."""
    from pysat.solvers import Solver

    side, cells, answer = len(grid), grid.ravel(), solution.ravel().astype(int)
    units, holds = units_of(side), np.arange(1, side**3 + 1).reshape(-1, side)
    possible = np.ones(holds.shape, bool)
    for unit in units:
        possible[np.ix_(unit, cells[unit][cells[unit] > 0] - 1)] = False
    possible[cells > 0] = cells[cells > 0, None] == np.arange(1, side + 1)
    variables = holds * possible
    wanted = holds[np.arange(len(cells)), answer - 1]
    with Solver() as solver:
        for group in (*variables, *variables[units].swapaxes(1, 2).reshape(-1, side)):
            solver.add_clause(options := group[group > 0].tolist())  # exactly one of them
            solver.append_formula([-a, -b] for a, b in combinations(options, 2))
        fits = bool(np.isin(wanted, variables).all()) and solver.solve(wanted.tolist())
        solver.add_clause((-wanted).tolist())
        return fits and not solver.solve()


@dataclass(frozen=True)
class Amounts:
    """How many puzzles. Each tuple has a count for each of `SIZES`."""

    training: int  #: minimal 9×9 puzzles
    copies: int  #: shuffles of each
    eased: float  #: the share of the copies with up to half of their blanks filled in
    validation: tuple[int, ...]
    test: tuple[int, ...]  #: in each generated set


class Corpus(NamedTuple):
    """No puzzle of one part is a puzzle of another, relabelled or not."""

    training: Puzzles
    validation: dict[int, Puzzles]  #: by side
    test: dict[str, Puzzles]


def build_corpus(amounts: Amounts, names: Collection[str] = GENERATED) -> Corpus:
    """With the test sets called `names`, and validation sets of their sizes."""
    used: set[bytes] = set()

    def held_out(stream: int, name: str, counts: tuple[int, ...]) -> Puzzles:
        side, blanks, difficulty = GENERATED[name]
        seed = [stream, list(GENERATED).index(name)]
        puzzles = generate(side, counts[SIZES.index(side)], seed, blanks, difficulty, used)
        used.update(map(pattern, puzzles.grids))
        return puzzles

    test = {name: held_out(TEST, name, amounts.test) for name in names}
    validation = {
        side: held_out(VALIDATION, name, amounts.validation)
        for side, name in VALIDATED.items()
        if name in names
    }
    rng, minimal = np.random.default_rng([TRAINING, 1]), generate(9, amounts.training, TRAINING)
    copies = Puzzles(*(np.tile(grids, (amounts.copies, 1, 1)) for grids in minimal))
    grids, solutions = rearranged(copies, rng)
    shares = rng.random((len(grids), 1, 1)) / 2 * (rng.random((len(grids), 1, 1)) < amounts.eased)
    pool = Puzzles(np.where(rng.random(grids.shape, "f") < shares, solutions, grids), solutions)
    return Corpus(pool.without(used), validation, test)


def stored_corpus(job_folder: Path, amounts: Amounts) -> Corpus:
    """Built once on each machine. A SAT solver confirms each held-out puzzle's one solution."""

    def make(folder: Path) -> dict[str, Any]:
        training, validation, test = build_corpus(amounts)
        sets = {str(side): puzzles for side, puzzles in validation.items()} | test
        for name, puzzles in sets.items():
            if not all(map(is_only_solution, *puzzles)):
                raise DFSTError(f"a puzzle of the set {name} has no unique solution")
        arrays = {name: np.stack(both) for name, both in (sets | {"training": training}).items()}
        write_atomic(folder / "puzzles.safetensors", save(arrays))
        return {}

    folder, _ = shared_stage(job_folder, "puzzles", asdict(amounts), make)
    sets = {
        name: Puzzles(*both) for name, both in load_file(folder / "puzzles.safetensors").items()
    }
    validation = {side: sets[str(side)] for side in SIZES}
    return Corpus(sets["training"], validation, {name: sets[name] for name in GENERATED})


def public_path(data: str | Path, name: str) -> Path:
    if not (path := Path(data, "sudoku", PUBLIC[name])).is_file():
        raise BadInput(f"{path} is missing; `dfst download` fetches the public sets")
    return path


def public(data: str | Path, name: str, most: int) -> Puzzles:
    """At most so many puzzles, spread evenly over the file, as some begin with their easiest."""
    puzzles = read_puzzles(public_path(data, name))
    count = min(most, len(puzzles))
    chosen = [puzzles[index * len(puzzles) // count] for index in range(count)]
    solutions = [solution_of(p.grid) if p.solution is None else p.solution for p in chosen]
    return Puzzles(np.stack([p.grid for p in chosen]), np.stack(solutions))
