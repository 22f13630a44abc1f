"""What a notebook displays: prose with computed numbers, tables, source code and figures."""

import inspect
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, is_dataclass
from textwrap import dedent
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from dfst_studies.harness.collecting import RESULTS_MIME, RESULTS_VERSION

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


def listed(values: Iterable[object]) -> str:
    """Several values in one cell of a table."""
    return "; ".join(map(str, values))


def source(*objects: Any) -> Text:
    """The source code of some functions or classes, highlighted, under the name of their module."""
    blocks, previous = [], None
    for item in objects:
        heading = f"# {item.__module__}\n" if item.__module__ != previous else ""
        blocks.append(heading + dedent(inspect.getsource(item)))
        previous = item.__module__
    return Text("````python\n" + "\n\n".join(blocks) + "````")


def _as_json(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


def keep_results(settings: Mapping[str, Any], results: Mapping[str, Any]) -> None:
    """Store a run's settings and results, unseen, in the executed notebook, for `dfst collect`.

    Name each setting as the notebook's parameter is named. Values may be JSON values, paths,
    dataclasses, arrays or tensors. Several calls in one notebook add to the same row.
    """
    from IPython import get_ipython
    from IPython.display import display

    kept = {"version": RESULTS_VERSION, "settings": dict(settings), "results": dict(results)}
    text = json.dumps(kept, default=_as_json)
    if get_ipython():  # a chapter that runs as a plain script has nowhere to keep them
        plain = json.loads(text, parse_constant=lambda _: None)  # JSON has no NaN or infinity
        display({RESULTS_MIME: plain, "text/plain": ""}, raw=True)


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
        count = 3 if max(map(len, entries), default=0) > 30 else 4  # so that long labels fit
        self.figure.legend(
            entries.values(), entries.keys(), loc="outside lower center", ncols=count
        )

    def captioned(self, caption: str) -> "Captioned":
        """The figure with a caption below it, in Markdown, that says what to see in it."""
        return Captioned(self, caption)

    def _repr_png_(self) -> tuple[bytes, dict[str, str]]:
        image = io.BytesIO()
        with mpl.rc_context(STYLE):
            self.figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
        return image.getvalue(), {"alt": self.alt}

    def __repr__(self) -> str:
        return "Picture(…)"


@dataclass(frozen=True)
class Captioned:
    """A picture and its caption. A notebook shows one above the other."""

    picture: object  #: anything that a notebook can display
    caption: str

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self.picture, Text(f'<div class="figure-caption">\n\n{self.caption}\n\n</div>'))


@contextmanager
def picture(
    alt: str, columns: int = 1, rows: int = 1, height: float = 3.0, **options: Any
) -> Iterator[Picture]:
    """Draw on the result's `axes` in the book's one style. It never touches pyplot's state."""
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(7.2, height), layout="constrained")
        figure.subplots(rows, columns, **options)
        yield Picture(figure, alt)
