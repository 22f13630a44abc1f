"""Draw accuracy against length."""

from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter
from pandas import DataFrame

#: Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "black"
#: Neighbours differ in their dashes too, so that lines which coincide can both be seen.
DASHES = "-", "--", "-.", ":"
SHADE: dict[str, Any] = {"color": "#666666", "alpha": 0.13, "linewidth": 0}


def draw_setting(axes: Axes, rows: DataFrame, **style: Any) -> Line2D:
    """The mean accuracy of a setting's models in a band of its interval, and a thin line each."""
    mean = rows.groupby("length")[["accuracy", "low", "high"]].mean()
    (line,) = axes.plot(mean.index, mean.accuracy, **style)
    colour = line.get_color()
    axes.fill_between(mean.index, mean.low, mean.high, color=colour, alpha=0.13, linewidth=0)
    if rows.model.nunique() > 1:
        for _, seed in rows.groupby("model"):
            axes.plot(seed.length, seed.accuracy, color=colour, linewidth=0.6, alpha=0.6)
    return line


def plot_accuracy(table: DataFrame, axes: Axes | None = None) -> Axes:
    """Draw a table from `compare`: a colour for each setting, and the training range shaded.

    A thick line is the mean over a setting's seeds, and a thin line is one seed. The band is the
    mean of their 95% intervals. It shows the chance in the inputs drawn, not that in the seeds.

    Args:
        table: What `compare` returned, or some of its rows, or its CSV as pandas reads it.
        axes: Where to draw; by default on a new pyplot figure.

    Returns:
        The axes, for you to restyle or save.
    """
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.figure(figsize=(7.2, 4), layout="constrained").add_subplot()
    legend: dict[str, Line2D | Patch] = {}
    colours, dashes = cycle(COLOURS), cycle(DASHES)
    for name, rows in table.groupby("setting", sort=False):
        label = f"{name} ({count} runs)" if (count := rows.model.nunique()) > 1 else str(name)
        style = {"color": next(colours), "linestyle": next(dashes), "linewidth": 2}
        legend[label] = draw_setting(axes, rows, **style, marker="o", markersize=3)
    axes.set_xscale("log")
    axes.set(xlabel="length", ylabel="inputs that are right", xlim=axes.get_xlim())
    for trained in table.trained_length.dropna().unique():
        legend["lengths trained on"] = axes.axvspan(axes.get_xlim()[0], trained, **SHADE)
    axes.set_ylim(-0.04, 1.04)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda length, _: f"{length:,g}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15)}
    columns = max(min(80 // (max(map(len, legend)) + 8), 4), 1)
    box = axes.legend(legend.values(), legend, ncols=columns, frameon=False, **place)
    for text in box.get_texts():
        text.set_parse_math(False)  # a name with $ in it is not a formula
    return axes
