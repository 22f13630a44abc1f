"""The chapter's tables, from whichever records exist."""

from collections.abc import Iterable, Sequence
from statistics import mean

from dfst_book.caef import records
from dfst_book.caef.records import Scored, cell, counts, percent
from dfst_book.page import NOT_RUN, Text, table
from dfst_lib.records.record import load_records
from dfst_studies.caef.driver import PARTS, Query
from dfst_studies.caef.notation import OPERATORS
from dfst_studies.caef.study import LENGTHS, LOOPS, PROBLEMS, RIVAL_LENGTHS

RIVAL_NAMES = {
    "columns": "CAEF, columns",
    "merged": "CAEF, merged",
    "rotary": "CAEF, rotary",
    "direct": "direct, rotary",
    "scratchpad": "scratchpad, rotary",
    "reversed": "direct, reversed",
}


def entry(scored: Scored | None, part: str = "pipeline") -> str:
    """A percentage with its interval. A cell that is only a sample shows its counts."""
    if scored is None or part not in scored["right"]:
        return NOT_RUN
    right, total = counts(scored, part)
    return percent(right, total) + (f" [{right}/{total}]" if total < PROBLEMS else "")


def _digits(lengths: Iterable[int]) -> list[str]:
    return [f"{digits} digits" for digits in lengths]


def transcript(queries: Sequence[Query]) -> str:
    lines = ((q.adapter, line) for q in queries for line in q.reply.split("\n"))
    return "\n".join(f"{adapter:<12} {line}" for adapter, line in lines)


def by_length(part: str = "pipeline") -> Text:
    rows = ([sign, *(entry(cell(sign, digits), part) for digits in LENGTHS)] for sign in OPERATORS)
    return table(["", *_digits(LENGTHS)], rows)


def by_part() -> Text:
    titles = ("Router", "Input aligner", "Executors and composers", "Output aligner")
    tables = (f"**{t}**\n\n{by_length(p).markdown}" for t, p in zip(titles, PARTS, strict=True))
    return Text("\n\n".join(tables))


def beside_the_paper() -> Text:
    rows = [
        [f"+ executor, {digits} digits", f"{figure:g}", entry(cell("+", digits), "executor")]
        for digits, figure in records.PAPER_ADD_EXECUTOR.items()
    ]
    rows.append(
        ["+, 100 digits, ours with its router", str(records.PAPER_ADD_100), entry(cell("+", 100))]
    )
    for sign in LOOPS:
        ours = entry(cell(sign, 10, "mixed"))
        rows.append([f"{sign}, 1–10 digits", str(records.PAPER_LOOPS), ours])
    return table(["", "The paper", "Ours"], rows)


def repeated_digits() -> Text:
    lengths = LENGTHS[1::2]
    rows = ([sign, *(entry(cell(sign, d, "repeated")) for d in lengths)] for sign in OPERATORS)
    return table(["", *_digits(lengths)], rows)


def rivals(*names: str) -> Text:
    rows = ([RIVAL_NAMES[n], *(entry(records.rival(n, d)) for d in RIVAL_LENGTHS)] for n in names)
    return table(["", *_digits(RIVAL_LENGTHS)], rows)


def merging() -> Text:
    digits = records.rival_digits()
    titles = {"in": "input aligner", "executor": "executor", "out": "output aligner"}
    pair = records.rival("columns", digits), records.rival("merged", digits)
    rows = ([title, *(entry(scored, part) for scored in pair)] for part, title in titles.items())
    return table([f"{digits} digits", "Two adapters", "Merged"], rows)


def wordings() -> Text:
    groups = records.shipped()["wordings"]
    rows = (
        [name, len(group), (found := records.wording_counts(name))[1], percent(*found)]
        for name, group in groups.items()
    )
    return table(["Wordings", "Kinds", "Sentences", "Right"], rows)


def seconds(operator: str, digits: int) -> float:
    """The mean time of the problems that were decoded to the right answer."""
    return mean(row["seconds"] for row in records.decoded(operator, digits) if row["right"])


def beside_the_dfst() -> Text:
    """The DFST is the shipped `add10`, as a network, not its crystallised table."""
    model, sums = records.shipped(), records.decoded("+")
    dfst = max(
        (
            r["outcome"]
            for r in load_records("results", task="add10", recipe="long")
            if r["outcome"]
        ),
        key=lambda found: (found["validation"]["robust"], -found["losses"][-1][1]),
    )
    sizes, adapters = model["parameters"], len(records.shipped_plan()["shape"]["adapters"])
    reached = [c["digits"] for c in records.cells("random") if c["operator"] == "+" and _met(c)]
    rows: list[list[object]] = [
        ["operators", len(OPERATORS), 1],
        ["parameters", sizes["base"] + adapters * sizes["adapter"], dfst["parameters"]],
        ["of which + uses", sizes["base"] + 3 * sizes["adapter"], dfst["parameters"]],
        [
            "training samples",
            f"{sum(lesson['examples'] for lesson in records.lessons(model)):,} queries",
            f"{dfst['traces']} traces",
        ],
        [
            "training digits",
            records.training_digits(records.shipped_plan()),
            dfst["settings"]["max_digits"],
        ],
        [
            "sums right",
            f"{sum(row['right'] for row in sums)} of {len(sums)}",
            f"{sum(row['dfst']['right'] for row in sums)} of {len(sums)}",
        ],
    ]
    for digits in (20, 100):
        theirs = mean(row["dfst"]["seconds"] for row in records.decoded("+", digits))
        ours = seconds("+", digits)
        rows.append([f"{digits}-digit sum", f"{ours:.2g} s", f"{1000 * theirs:.2g} ms"])
    rows.append(["digits reached", max(reached, default=0), dfst["test"]["robust"]])
    rows.append(["proof", "none", f"{dfst['verdict']}, as a table"])
    return table(["", "CAEF", "DFST"], rows)


def _met(scored: Scored) -> bool:
    return scored["problems"] >= PROBLEMS and records.share(scored) >= 98
