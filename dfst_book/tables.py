"""The tables of the studies `ablation`, `exactness` and `own`, from their records."""

from collections.abc import Iterable
from statistics import median

from dfst_book.page import Text, table
from dfst_book.results import cpu_time, each_seed, outcomes, recorded, share_proved, span
from dfst_lib.records.record import load_records
from dfst_studies.results.ablation import TRACES, VARIANTS
from dfst_studies.results.exactness import OTHER_BASES, TEST_DIGITS, WIDTHS
from dfst_studies.results.own import TEST_SIZES


def ablation_table() -> Text:
    rows = []
    for label in VARIANTS:
        if found := outcomes(records := recorded("ablation", "add10", label)):
            settings = found[0]["settings"]
            covered = span(outcome["rules_covered"][0] for outcome in found)
            rows.append(
                [
                    f"{settings['optimizer']}, {settings['schedule']}",
                    f"{settings['rate']:g}",
                    f"{settings['momentum']:g}",
                    f"{settings['sampler']} ({covered})",
                    f"{median(outcome['losses'][-1][1] for outcome in found):.0e}",
                    each_seed(records),
                    share_proved(records, detail=False),
                ]
            )
    header = [
        "Optimiser, schedule",
        "Rate",
        "Momentum",
        "Traces (rules shown)",
        "Last loss",
        "RLG by seed",
        "Proved",
    ]
    return table(header, rows)


def traces_table() -> Text:
    """Success against the number of traces, for both samplers."""
    rows = []
    for task, counts in TRACES.items():
        for count in counts:
            row: list[object] = [task, count]
            for sampler in ("curated", "random"):
                records = recorded("ablation", task, f"{sampler}{count}")
                row += [each_seed(records), share_proved(records, detail=False)]
            rows.append(row)
    header = ["Task", "Traces", "Curated: RLG", "Curated: proved", "Random: RLG", "Random: proved"]
    return table(header, rows)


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
