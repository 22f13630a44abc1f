"""The tables for chapter 09: tasks that the paper does not try."""

from dfst_book.page import Text, listed, table
from dfst_book.results import recorded, share_proved, span, waiting_time
from dfst_studies.dfst.own import EVERY_WALK, TEST_SIZES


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


def every_walk_table() -> Text:
    """For each task: how often learning from walks too ends in a proof with no grammar."""
    rows = []
    for task in EVERY_WALK:
        found = (records := recorded("own", task, "walks")).outcomes
        walks = span((outcome["proof"]["walks"] for outcome in found if "proof" in outcome), ",")
        asked = listed(outcome.get("exact", {}).get("corrections", "–") for outcome in found)
        rows.append([task, walks, asked, share_proved(records), waiting_time(records)])
    return table(["Task", "Walks", "Corrections by seed", "Proved", "Time"], rows)
