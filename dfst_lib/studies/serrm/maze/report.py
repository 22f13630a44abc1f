"""The chapter's tables on mazes, from the records."""

from typing import Any

from dfst_lib.records.record import PUBLISHED, Record, read_record
from dfst_lib.show.page import Text, table
from dfst_lib.studies.neural.intervals import wilson

MODELS = {"serrm": "SE-RRM", "neighbours": "Neighbours (ours)"}
#: Exact match on Maze-Hard, in percent, as the SE-RRM paper reports it.
PAPER = {"HRM": 74.5, "TRM": 85.3, "SE-RRM": 88.8}
Json = dict[str, Any]


def record(job: str) -> Record:
    return read_record(PUBLISHED / "maze" / f"{job}.json")


def outcomes() -> dict[str, tuple[str, Json]]:
    """Each model's trained size, and its outcome on generated mazes."""
    records = {name: record(f"{name}-generated") for name in MODELS}
    return {n: (str(r["config"]["amounts"]["size"]), r["outcome"]) for n, r in records.items()}


def tested(name: str, size: str | None = None) -> Json:
    """A model's scores after the plan's number of steps, by default at its trained size."""
    run = record(f"{name}-generated")
    at = run["outcome"]["sizes"][size or str(run["config"]["amounts"]["size"])]
    return at["steps"][str(run["config"]["plan"]["test_steps"])]


def share(scores: Json, kind: str = "valid") -> float:
    return scores[kind] / scores["mazes"]


def percent(scores: Json, kind: str = "valid") -> str:
    """With its 95% interval."""
    low, high = wilson(scores[kind], scores["mazes"])
    return f"{100 * share(scores, kind):.1f} ({100 * low:.0f}–{100 * high:.0f})"


def main_table() -> Text:
    ours = [
        (MODELS[name], f"{size}×{size}", percent(tested(name), "exact"), percent(tested(name)))
        for name, (size, _) in outcomes().items()
    ]
    theirs = [(f"{name}, published", "Maze-Hard", exact, None) for name, exact in PAPER.items()]
    return table(["Model", "Mazes", "Exact, %", "Valid, %"], [*ours, *theirs])


def sizes_table() -> Text:
    """Valid shortest paths at each size, after the most steps that were recorded."""

    def row(label: str, found: list[Json]) -> list[object]:
        last = [[*at["steps"].values()][-1] for at in found]
        return [label, round(found[0]["moves"]), *(f"{s['valid']}/{s['mazes']}" for s in last)]

    sizes = [outcome["sizes"] for _, outcome in outcomes().values()]
    rows = [row(f"{n}×{n}", [each[n] for each in sizes]) for n in sorted(sizes[0], key=int)]
    rows.append(row("Maze-Hard", [record(f"{name}-maze-hard")["outcome"] for name in MODELS]))
    return table(["Mazes", "Mean moves", *MODELS.values()], rows)
