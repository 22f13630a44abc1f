"""The table for chapter 09: tasks that the paper does not try."""

from dfst_book.page import Text, listed, table
from dfst_book.results import recorded, share_proved
from dfst_studies.results.own import TEST_SIZES


def own_table() -> Text:
    """For each task and seed, how many long inputs the network and its table answer rightly."""
    rows = []
    for task, size in TEST_SIZES.items():
        for label in ("fast", "corrected"):
            if found := (records := recorded("own", task, label)).outcomes:
                asked = listed(
                    outcome.get("exact", {}).get("corrections", "–") for outcome in found
                )
                rows.append(
                    [
                        task,
                        f"{found[0]['settings']['max_digits']} → {size}",
                        asked if label == "corrected" else "none",
                        listed(outcome["network_right"] for outcome in found),
                        listed(outcome["exact_right"] for outcome in found),
                        share_proved(records),
                    ]
                )
    return table(
        [
            "Task",
            "Size trained → tested",
            "Corrections",
            "Network: right by seed",
            "Table: right by seed",
            "Proved",
        ],
        rows,
    )
