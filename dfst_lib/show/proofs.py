"""Tables of the recorded proofs, and how a learned table lines up with its expert."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.table import AgentTable
from dfst_lib.records.record import load_records
from dfst_lib.show.page import Text, table
from dfst_lib.show.results import cpu_time, outcomes, recorded, share_proved, span
from dfst_lib.studies.exactness import OTHER_BASES, TEST_DIGITS, WIDTHS
from dfst_lib.studies.own import TEST_SIZES
from dfst_lib.tasks import Task

Place = tuple[float, float]


def places_like(
    learned: AgentTable, task: Task, inputs: Sequence[str], places: Mapping[str, Place]
) -> dict[str, Place]:
    """Put each learned state where the expert state is that it most often stands in for."""
    pairs = Counter(
        (ours.state, theirs.state)
        for text in inputs
        for ours, theirs in zip(
            *(rules_fired(t, cells_of(text)) for t in (learned, task.table)), strict=False
        )
    )
    found: dict[str, Place] = {}
    for (state, like), _ in pairs.most_common():
        if state not in found and places[like] not in found.values():
            found[state] = places[like]
    homeless = [state for state in learned.states if state not in found]
    return found | {state: (index % 3, -1 - index // 3) for index, state in enumerate(homeless)}


def proof_table() -> Text:
    groups = [(task, "fast") for task in (*TEST_DIGITS, *OTHER_BASES)]
    rows = []
    for task, label in groups + [(task, f"width{hidden}") for task, hidden, _ in WIDTHS]:
        found = outcomes(records := recorded("exactness", task, label))
        searches = [o["proof"]["search_seconds"] for o in found if "proof" in o]
        rows.append(
            [
                task,
                span(outcome["settings"]["hidden"] for outcome in found),
                share_proved(records),
                span(outcome["exact"]["states"] for outcome in found if "exact" in outcome),
                cpu_time(records),
                f"{1000 * max(searches):.1f} ms" if searches else None,
            ]
        )
    return table(
        ["Task", "Width", "Proved", "States", "From traces to proof", "Longest search"], rows
    )


def control_table() -> Text:
    rows = []
    for task in ("add2", "add10"):
        for start, label in (("identity", "as training starts it"), ("random", "random matrices")):
            found = outcomes(load_records("exactness", task=task, start=start))
            right = _each(outcome.get("right_of_100_at_10_digits", "–") for outcome in found)
            rows.append([task, label, _each(outcome["verdict"] for outcome in found), right])
    return table(
        ["Task", "Untrained network", "Outcome by seed", "Right, of 100 ten-digit sums"], rows
    )


def _each(values: Iterable[object]) -> str:
    return "; ".join(map(str, values))


def own_table() -> Text:
    rows = []
    for task, size in TEST_SIZES.items():
        for label in ("fast", "corrected"):
            if found := outcomes(records := recorded("own", task, label)):
                asked = _each(outcome.get("exact", {}).get("corrections", "–") for outcome in found)
                rows.append(
                    [
                        task,
                        f"{found[0]['settings']['max_digits']} → {size}",
                        asked if label == "corrected" else "none",
                        _each(outcome["network_right"] for outcome in found),
                        _each(outcome["exact_right"] for outcome in found),
                        share_proved(records),
                    ]
                )
    return table(
        ["Task", "Size", "Corrections", "Network: right by seed", "Table: right by seed", "Proved"],
        rows,
    )
