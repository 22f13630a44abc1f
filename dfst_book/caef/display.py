"""The chapter's tables and figures, from whichever records exist."""

from collections.abc import Iterable, Sequence
from statistics import mean

import numpy as np
import torch
from matplotlib.ticker import NullFormatter, ScalarFormatter

from dfst_book.caef import results
from dfst_book.caef.results import SHIPPED_PLAN, cell, counts, outcomes
from dfst_book.page import GREY, NOT_RUN, Picture, Text, picture, table
from dfst_studies.caef.driver import Query
from dfst_studies.caef.layout import lay_out
from dfst_studies.caef.machines import reference
from dfst_studies.caef.notation import OPERATORS
from dfst_studies.caef.scoring import Cell, Scored, cell_problems
from dfst_studies.caef.study import LENGTHS, LONG_TESTS, LOOPS, PROBLEMS, RIVAL_LENGTHS
from dfst_studies.caef.tokens import VOCABULARY, encode_prompt
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Records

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
    right, total = counts([scored], part)
    return str(Proportion.of(right, total)) + (f" [{right}/{total}]" if total < PROBLEMS else "")


def _digits(lengths: Iterable[int]) -> list[str]:
    return [f"{digits} digits" for digits in lengths]


def transcript(queries: Sequence[Query]) -> str:
    """Each reply, after the name of its adapter."""
    lines = ((q.adapter, line) for q in queries for line in q.reply.split("\n"))
    return "\n".join(f"{adapter:<15} {line}" for adapter, line in lines)


def by_length(
    part: str = "pipeline", kind: str = "random", lengths: Sequence[int] = LENGTHS
) -> Text:
    """The shipped model's scores, by operator and length."""
    rows = ([sign, *(entry(cell(sign, d, kind), part) for d in lengths)] for sign in OPERATORS)
    return table(["", *_digits(lengths)], rows)


def beside_the_paper() -> Text:
    rows = [
        [f"+ executor, {digits} digits", f"{figure:g}", entry(cell("+", digits), "executor")]
        for digits, figure in results.PAPER_ADD_EXECUTOR.items()
    ]
    rows.append(
        ["+, 100 digits, ours with its router", str(results.PAPER_ADD_100), entry(cell("+", 100))]
    )
    loops = {
        "*, 1–10 digits times 1–15": cell("*", 10, "mixed"),
        "//, the authors' test: divisors of 1–10 digits, quotients 2–3": cell("//", 10, "authors"),
    }
    rows += [[name, str(results.PAPER_LOOPS), entry(scored)] for name, scored in loops.items()]
    rows.append(["//, our test: 1–10 digits, quotients 1–15", "–", entry(cell("//", 10, "mixed"))])
    return table(["Right (%)", "The paper", "Ours"], rows)


def long_methods() -> Text:
    """For each test: the problems that are right, and the mean cost of a random one."""
    rows = []
    for sign, digits in LONG_TESTS:
        kinds = [
            [c for c in results.cells(kind, True) if (c["operator"], c["digits"]) == (sign, digits)]
            for kind in ("random", "zeros", "repeated")
        ]
        right = ("{} of {}".format(*counts(batches)) if batches else NOT_RUN for batches in kinds)
        queries = round(mean(c["queries"] / c["problems"] for c in kinds[0])) if kinds[0] else None
        timed = [r for o in outcomes("decoding", True, test=(sign, digits)) for r in o["problems"]]
        seconds = round(mean(row["seconds"] for row in timed)) if timed else None
        label = f"{digits} × {digits}" if sign == "*" else f"{digits} ÷ {digits // 2}"
        rows.append([label, *right, queries, seconds])
    return table(["Digits", "Random", "Many zeros", "Repeated digits", "Queries", "Seconds"], rows)


def rivals(*names: str) -> Text:
    rows = ([RIVAL_NAMES[n], *(entry(results.rival(n, d)) for d in RIVAL_LENGTHS)] for n in names)
    return table(["", *_digits(RIVAL_LENGTHS)], rows)


def merging() -> Text:
    digits = results.training_digits(results.RIVAL_PLAN)
    titles = {"in": "input aligner", "executor": "executor", "out": "output aligner"}
    pair = results.rival("columns", digits), results.rival("merged", digits)
    rows = ([title, *(entry(scored, part) for scored in pair)] for part, title in titles.items())
    return table([f"{digits} digits", "Two adapters", "Merged"], rows)


def wordings() -> Text:
    """The router's scores, on the wordings that it trained on and on others."""
    rows = []
    for name, group in outcomes("model")[0]["wordings"].items():
        right, total = map(sum, zip(*group.values(), strict=True))
        rows.append([name, len(group), total, Proportion.of(right, total)])
    return table(["Wordings", "Kinds", "Sentences", "Right"], rows)


def _seconds(operator: str, digits: int) -> float:
    """The mean time of the problems that were decoded to the right answer."""
    return mean(row["seconds"] for row in results.decoded(operator, digits) if row["right"])


def beside_the_dfst() -> Text:
    """The DFST is the shipped `add10`, as a network, not its crystallised table."""
    model, sums = outcomes("model")[0], results.decoded("+")
    dfst = max(
        Records.read("results").where(task="add10", recipe="long").outcomes,
        key=lambda found: (found["validation"]["robust"], -found["losses"][-1][1]),
    )
    base, adapter = model["parameters"]["base"], model["parameters"]["adapter"]
    examples = sum(lesson["examples"] for lesson in results.lessons(model))
    right = sum(row["right"] for row in sums), sum(row["dfst"]["right"] for row in sums)
    rows: list[list[object]] = [
        ["operators", len(OPERATORS), 1],
        ["parameters", base + len(SHIPPED_PLAN.shape.adapters) * adapter, dfst["parameters"]],
        ["of which + uses", base + 3 * adapter, dfst["parameters"]],
        ["training samples", f"{examples:,} queries", f"{dfst['traces']} traces"],
        ["training digits", results.training_digits(SHIPPED_PLAN), dfst["settings"]["max_digits"]],
        ["sums right", *(f"{count} of {len(sums)}" for count in right)],
    ]
    for digits in (20, 100):
        theirs = mean(row["dfst"]["seconds"] for row in results.decoded("+", digits))
        ours = _seconds("+", digits)
        rows.append([f"{digits}-digit sum", f"{ours:.2g} s", f"{1000 * theirs:.2g} ms"])
    reached = [d for d in LENGTHS if (c := cell("+", d)) and results.share(c) >= 98]
    rows.append(["digits reached", max(reached, default=0), dfst["test"]["robust"]])
    rows.append(["proof", "none", f"{dfst['verdict']}, as a table"])
    return table(["", "CAEF", "DFST"], rows)


def plot_losses(losses: Sequence[float], steps: int) -> Picture:
    with picture("The live run's loss against its steps, on a log scale.", height=2.2) as drawn:
        drawn.axes[0].semilogy(np.linspace(0, steps, len(losses) + 1)[1:], losses, "o-")
        drawn.axes[0].set(xlabel="step", ylabel="loss", title="Live")
    return drawn


def plot_compounding() -> Picture:
    """Each point is the base at one moment of its training, on the same validation sums."""
    curve = [point for lesson in outcomes("model")[0]["base"] for point in lesson["curve"]]
    queries = curve[0]["queries"] / curve[0]["problems"]
    steps = [100 - 100 * sum(c["wrong_queries"].values()) / c["queries"] for c in curve]
    alt = "Whole sums come out right only when nearly every query does."
    with picture(alt, height=2.8) as drawn:
        (axes,), grid = drawn.axes, np.linspace(min(steps), 100, 400)
        axes.plot(grid, 100 * (grid / 100) ** queries, color=GREY, label="independent errors")
        axes.plot(steps, [results.share(c) for c in curve], "o", label="checkpoints")
        axes.set(xlabel="queries right (%)", ylabel="sums right (%)")
        axes.set_title(f"Recorded: sums of {queries:.0f} queries each")
        axes.legend()
    return drawn


def plot_costs() -> Picture:
    alt = "Queries grow in proportion to the operands' length, and time grows faster."
    with picture(alt, columns=2) as drawn:
        queries, times = drawn.axes
        for sign, style in zip(("+", "-", ">", "*", "//"), ("o-",) * 3 + ("s--",) * 2, strict=True):
            cells = [c for digits in LENGTHS if (c := results.cell(sign, digits))]
            counts = [c["queries"] / c["problems"] for c in cells]
            queries.loglog([c["digits"] for c in cells], counts, style, label=sign)
            lengths = sorted({row["digits"] for row in results.decoded(sign) if row["right"]})
            times.loglog(lengths, [_seconds(sign, digits) for digits in lengths], style)
        for axes, title in ((queries, "Queries per answer"), (times, "CPU seconds per answer")):
            axes.set(title=title, xlabel="digits", xticks=LENGTHS)
            axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        drawn.figure.legend(loc="outside lower center", ncols=5)
    return drawn


def plot_methods() -> Picture:
    """Queries are counted on the symbolic machines, for three random problems a point."""
    alt = "The paper's method needs ten times the queries for each added digit; the long one few."
    with picture(alt, columns=2, sharey=True) as drawn:
        titles = "d digits × d digits", "2d digits ÷ d digits"
        for axes, sign, title in zip(drawn.axes, LOOPS, titles, strict=True):
            for long, lengths in ((False, (1, 2, 3)), (True, (1, 2, 3, 5, 10, 20))):
                cells = (Cell(sign, d if sign == "*" else 2 * d, "random", 3) for d in lengths)
                problems = (cell_problems(c, "plot", long=True) for c in cells)
                queries = [mean(len(reference(p, long)) for p in own) for own in problems]
                label = "long (ours)" if long else "repeated addition (the paper)"
                axes.semilogy(lengths, queries, "o-" if long else "s--", label=label)
            axes.set(title=title, xlabel="d", xticks=(1, 5, 10, 15, 20))
        drawn.axes[0].set(ylabel="queries per answer")
        drawn.legend()
    return drawn


def layout_table(block: str) -> Text:
    """Each token of an executor's prompt: its column, its label and the digits that it sees."""
    tokens = list(encode_prompt("add", block))
    found = lay_out(torch.tensor([tokens]))
    names, visible = [VOCABULARY[token].strip() for token in tokens], found.visible(0, True)
    rows = []
    for place in range(1, len(tokens) - 1):
        seen = (visible[0, 0, place] & ~found.word[0])[: place + 1].nonzero()[:, 0]
        label, digits = VOCABULARY[found.label[0, place]], " ".join(names[i] for i in seen)
        rows.append([names[place], int(found.column[0, place]), label.strip(), digits or None])
    return table(["Token", "Column", "Label", "Digits that it sees"], rows)
