"""What a notebook displays: prose with computed numbers, tables, and figures with alt text."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

#: Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"
COLOURS = BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#e69f00", GREY
NOT_RUN = "not run"  # in place of a figure that has no record
STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "font.size": 10,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.markersize": 4,
}


@dataclass(frozen=True)
class Text:
    """Markdown."""

    markdown: str

    def _repr_markdown_(self) -> str:
        return self.markdown

    def __repr__(self) -> str:
        return "Text(…)"  # nbval compares this, and measured numbers differ between machines


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Text:
    """A Markdown table. Whole numbers get commas, and text stays text."""

    def line(cells: Iterable[object]) -> str:
        texts = (f"{c:,}" if type(c) is int else "–" if c is None else str(c) for c in cells)
        return "| " + " | ".join(re.sub(r"([\\|*_`<\[$&])", r"\\\1", t) for t in texts) + " |"

    return Text("\n".join([line(header), "|" + " --- |" * len(header), *map(line, rows)]))


class Picture:
    """A figure with a description for readers who cannot see it."""

    def __init__(self, figure: Figure, alt: str) -> None:
        self.figure, self.alt, self.axes = figure, alt, figure.axes

    def legend(self) -> None:
        """One legend under all the axes."""
        entries: dict[str, Any] = {}
        for axes in self.axes:
            handles, labels = axes.get_legend_handles_labels()
            entries |= dict(zip(labels, handles, strict=True))
        self.figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=4)

    def _repr_png_(self) -> tuple[bytes, dict[str, str]]:
        image = io.BytesIO()
        with mpl.rc_context(STYLE):
            self.figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
        return image.getvalue(), {"alt": self.alt}

    def __repr__(self) -> str:
        return "Picture(…)"


@contextmanager
def picture(
    alt: str, columns: int = 1, rows: int = 1, height: float = 3.0, **options: Any
) -> Iterator[Picture]:
    """Draw on the result's `axes` in the book's one style. It never touches pyplot's state."""
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(7.2, height), layout="constrained")
        figure.subplots(rows, columns, **options)
        yield Picture(figure, alt)
