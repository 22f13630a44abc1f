"""Tables for chapter 15: the gallery of Turing machines, and the universal network."""

from dfst_book.page import Text, table
from dfst_book.results import recorded, share_proved, span, waiting_time
from dfst_studies.dfst.machines import GALLERY, STUDY, gallery_machine


def gallery_table() -> Text:
    """For each machine: how often it was learned and proved, with walks and from its runs alone."""
    rows = []
    for name, path in GALLERY.items():
        records, control = (recorded(STUDY, name, label) for label in ("fast", "control"))
        walks = span(
            outcome["proof"]["walks"] for outcome in records.outcomes if "proof" in outcome
        )
        alone = "; ".join(outcome["verdict"] for outcome in control.outcomes)
        states = len(gallery_machine(name).states)
        rows.append([path.name, states, walks, share_proved(records), waiting_time(records), alone])
    return table(["Machine", "States", "Walks", "Proved", "Time", "With no walks"], rows)


def universal_table() -> Text:
    """For each recorded run: the unseen programs that the network and its table get right."""
    rows = []
    for record in recorded(STUDY, "universal", "fast"):
        run, outcome = f"{record['config']['recipe']}, seed {record['seed']}", record["outcome"]
        for form, label in ("network", "as trained"), ("table", f"table, {outcome['verdict']}"):
            tests = (outcome[test] for test in ("random", "gallery", "long"))
            rows.append([run, label, *(f"{test[form]:,} of {test['cases']:,}" for test in tests)])
    return table(["Run", "Model", "Random machines", "Gallery", "Long tapes"], rows)
