"""The chapter's figures."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import NullFormatter, ScalarFormatter

from dfst_book.caef import records
from dfst_book.caef.tables import seconds
from dfst_book.page import GREY, Picture, picture
from dfst_studies.caef.study import LENGTHS


def plot_losses(losses: Sequence[float], steps: int) -> Picture:
    with picture("The live run's loss against its steps, on a log scale.", height=2.2) as drawn:
        drawn.axes[0].semilogy(np.linspace(0, steps, len(losses) + 1)[1:], losses, "o-")
        drawn.axes[0].set(xlabel="step", ylabel="loss", title="Live")
    return drawn


def plot_compounding() -> Picture:
    """Each point is the base at one moment of its training, on the same validation sums."""
    curve = [point for lesson in records.shipped()["base"] for point in lesson["curve"]]
    queries, digits = curve[0]["queries"] / curve[0]["problems"], records.shipped_plan()["watch"][1]
    steps = [100 - 100 * sum(c["wrong_queries"].values()) / c["queries"] for c in curve]
    alt = "Whole sums come out right only when nearly every query does."
    with picture(alt, height=2.8) as drawn:
        (axes,), grid = drawn.axes, np.linspace(min(steps), 100, 400)
        axes.plot(grid, 100 * (grid / 100) ** queries, color=GREY, label="independent errors")
        axes.plot(steps, [records.share(c) for c in curve], "o", label="checkpoints")
        axes.set(xlabel="queries right (%)", ylabel="sums right (%)")
        axes.set_title(f"Recorded: {digits}-digit sums, {queries:.0f} queries each")
        axes.legend()
    return drawn


def plot_costs() -> Picture:
    alt = "Queries grow in proportion to the operands' length, and time grows faster."
    with picture(alt, columns=2) as drawn:
        queries, times = drawn.axes
        for sign, style in zip(("+", "-", ">", "*", "//"), ("o-",) * 3 + ("s--",) * 2, strict=True):
            cells = [c for digits in LENGTHS if (c := records.cell(sign, digits))]
            counts = [c["queries"] / c["problems"] for c in cells]
            queries.loglog([c["digits"] for c in cells], counts, style, label=sign)
            lengths = sorted({row["digits"] for row in records.decoded(sign) if row["right"]})
            times.loglog(lengths, [seconds(sign, digits) for digits in lengths], style)
        for axes, title in ((queries, "Queries per answer"), (times, "CPU seconds per answer")):
            axes.set(title=title, xlabel="digits", xticks=LENGTHS)
            axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        drawn.figure.legend(loc="outside lower center", ncols=5)
    return drawn
