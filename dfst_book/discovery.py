"""Tables and figures for chapter 16: what the search finds, and what its rivals find."""

from collections.abc import Iterable, Sequence
from math import inf
from statistics import median

from dfst_book.page import NOT_RUN, Picture, Text, picture, table
from dfst_book.results import span
from dfst_lib.grid.table import AgentTable
from dfst_studies.discovery import study
from dfst_studies.discovery.untouched import UNTOUCHED
from dfst_studies.harness.records import Outcome, Records

TITLES = {
    "coladd2": "add two rows, base 2",
    "coladd3": "add two rows, base 3",
    "coladd10": "add two rows, base 10",
    "colsum2": "add three rows, base 2",
    "colsub2": "subtract two rows, base 2",
    "inc2": "add 1, base 2",
    "inc10": "add 1, base 10",
    "triple2": "times 3, base 2",
    "third2": "divide by 3, base 2",
    "parity": "parity",
    "gray": "Gray code",
    "sortbits": "sort bits",
    "reverse": "reverse",
    "duplicate": "write twice",
    "palindrome": "is it a palindrome?",
    "add2": "a+b in one row, base 2",
    "larger3": "the larger row, base 3",
    "mod5": "remainder by 5, base 2",
    "count": "count the ones",
}
LEARNERS = {"annealing": "Annealing", "soft": "Soft table", "reinforce": "REINFORCE"}
IN_README = "coladd2", "coladd10", "colsum2", "reverse", "palindrome", "add2"


def recorded(task: str, learner: str = "annealing") -> Records:
    """The records of one learner on one task, in order of seed."""
    return Records.read(study.STUDY).of(study.jobs("full"), task=task, learner=learner)


def _found(outcome: Outcome) -> bool:
    """Whether its table passed the fresh inputs, and no proof refuted it."""
    return bool(outcome and outcome["found"] and outcome.get("verdict") != "refuted")


def _times(records: Records) -> list[float]:
    """Each seed's search time; infinite if it found nothing that passed the test."""
    outcomes = (record["outcome"] for record in records)
    return [outcome["search_seconds"] if _found(outcome) else inf for outcome in outcomes]


def _seconds(seconds: float) -> str | None:
    return None if seconds == inf else f"{float(f'{seconds:.2g}'):g}\u00a0s"


def _row(task: str) -> list[object]:
    """Found, median time, limit, proved, rules."""
    if not (records := recorded(task)):
        return [TITLES[task], NOT_RUN, None, None, None, None]
    found = [outcome for outcome in records.outcomes if _found(outcome)]
    verdicts = [outcome["verdict"] for outcome in found if "verdict" in outcome]
    return [
        TITLES[task],
        f"{len(found)} of {len(records)}",
        _seconds(median(_times(records))),
        f"{next(iter(records))['config']['seconds']}\u00a0s",
        verdicts.count("proved") if verdicts else None,
        span(len(study.table_of(outcome).rules) for outcome in found) or None,
    ]


def results_table(tasks: Iterable[str]) -> Text:
    """For each task: how many seeds found a table, how soon, and how many of those were proved."""
    header = ["Task", "Seeds that found it", "Median time", "Time limit", "Proved", "Rules"]
    return table(header, map(_row, tasks))


def tuned_table() -> Text:
    return results_table(task for task in TITLES if task not in UNTOUCHED)


def untouched_table() -> Text:
    return results_table(UNTOUCHED)


def readme_table() -> str:
    return results_table(IN_README).markdown


def false_finds() -> tuple[int, int, int]:
    """How many tables fitted every example, failed a fresh input, or were refuted only by proof."""
    fitted = [o for task in TITLES for o in recorded(task).outcomes if "right" in o]
    passed = [outcome for outcome in fitted if outcome["found"]]
    return len(fitted), len(fitted) - len(passed), len(passed) - sum(map(_found, passed))


def smallest(task: str) -> AgentTable:
    """Of the recorded tables that were proved, the one with the fewest rules."""
    proved = (o for o in recorded(task).outcomes if o.get("verdict") == "proved")
    return min(map(study.table_of, proved), key=lambda found: len(found.rules))


def chain() -> str:
    """How the recorded run of `discover --train` ended, and in what time."""
    for run in recorded("coladd2", "chain").outcomes:
        verdicts = f"the table {run['verdict']} and the weights {run['network']}"
        return f"took {_seconds(run['chain_seconds'])} of one core, and ended with {verdicts}"
    return f"is {NOT_RUN}"


def rivals_table() -> Text:
    """For each task and learner: the seeds that found a table in the same time, and how soon."""

    def cell(records: Records) -> str:
        times = _times(records)
        typical = _seconds(median(times or [inf]))
        return f"{len(times) - times.count(inf)} of {len(times)}" + f"; {typical}" * bool(typical)

    rows = ([TITLES[t], *(cell(recorded(t, name)) for name in LEARNERS)] for t in study.RIVAL_TASKS)
    return table(["Task", *LEARNERS.values()], rows)


def plot_costs(costs: Sequence[float]) -> Picture:
    """The cost of the plain search's table after each try."""
    alt = "The cost of the table against the number of tries. It falls in steps, and ends at zero."
    with picture(alt, height=2.4) as shown:
        (axes,) = shown.axes
        axes.step(range(len(costs)), costs, where="post")
        axes.set(xlabel="tries", ylabel="cost, over all examples", ylim=(0, None), xlim=(0, None))
    return shown
