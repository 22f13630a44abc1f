"""Let the shipped networks work on a reader's own numbers, in the browser.

The widget takes the place of `<div class="try-it" data-tasks="add10 mult2">…</div>`. What is inside
that shows in Jupyter, and where scripts do not run. Each network is written as a script, since a
page that was opened from a file may load nothing else.
"""

import json
import re
from base64 import b64encode
from pathlib import Path
from string import Template
from typing import Any, NamedTuple, cast

import numpy as np

from dfst_lib import DFST, get_task, load_model, trace_table
from dfst_lib.show import player
from dfst_lib.tasks.arithmetic import Arithmetic


class Offer(NamedTuple):
    """How a task is put to the reader."""

    title: str
    example: tuple[str, str]
    limit: int  #: digits of an operand; the longest run then takes some seconds on a laptop


OFFERS = {
    "add2": Offer("Binary addition", ("1011", "111"), 1000),
    "add10": Offer("Decimal addition", ("85", "47"), 1000),
    "mult2": Offer("Binary multiplication", ("1011", "110"), 500),
    "mult10": Offer("Decimal multiplication", ("987", "65"), 200),
}
SOURCES, FOLDER = Path(__file__).with_name("widget"), "try_it"
FILES = "player.css", "widget.css", "player.js", "running.js", "widget.js"  # in the order of use
MARKER = re.compile(r'<div class="try-it" data-tasks="([^"]*)">(.*?)</div>', re.DOTALL)
SAMPLES = 200  # runs of the expert, which pass through each of its states


def typical_states(network: DFST, task: Arithmetic) -> np.ndarray:
    """For each state of the expert, the mean direction of the hidden state on short inputs."""
    expert, rng = task.table, np.random.default_rng(0)
    matrices, sums = network.A.numpy(force=True), np.zeros((len(expert.states), network.hidden))
    for _ in range(SAMPLES):
        hidden, state = network.h0.numpy(force=True), 0
        for symbol in trace_table(expert, task.sample_up_to(rng, task.train_size)).read:
            hidden, read = hidden / np.linalg.norm(hidden), network.symbols.index(symbol)
            sums[state] += hidden
            hidden, state = matrices[read] @ hidden, expert.array[state, read, 2]
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def _floats(array: np.ndarray) -> str:
    return b64encode(array.astype("<f4").tobytes()).decode()


def network_script(name: str, network: DFST) -> str:
    """The script that hands a network's weights, and its task, to the widget."""
    task = cast(Arithmetic, get_task(name))
    fields = OFFERS[name]._asdict() | {
        "symbols": list(network.symbols),
        "hidden": network.hidden,
        "parameters": network.parameter_count,
        "matrices": _floats(network.stacked().numpy(force=True)),
        "h0": _floats(network.h0.numpy(force=True)),
        "base": task.base,
        "operator": task.operator,
        "trained": task.train_size,
        "stepsPerSquare": task.steps_per_square,
        "expert": task.table.array.ravel().tolist(),
        "states": task.table.states,
        "typical": _floats(typical_states(network, task)),
    }
    return f"dfstNetworks.{name} = {json.dumps(fields, separators=(',', ':'))};\n"


def write_files(folder: Path) -> None:
    """The widget's scripts and styles, and a script for each shipped network."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        text = player.asset(name) if "player" in name else (SOURCES / name).read_text("utf-8")
        (folder / name).write_text(text, "utf-8")
    for name in OFFERS:
        script = network_script(name, cast(DFST, load_model(name).network))
        (folder / f"{name}.js").write_text(script, "utf-8")


def with_widgets(html: str) -> str:
    """The page, with a widget in place of each marker."""

    def widget(marker: re.Match[str]) -> str:
        names = marker[1].split()
        return Template((SOURCES / "widget.html").read_text("utf-8")).substitute(
            fallback=marker[2],
            chooser="" if len(names) > 1 else "hidden",
            options="".join(f'<option value="{n}">{OFFERS[n].title}</option>' for n in names),
            controls=player.controls(0),
        )

    return MARKER.sub(widget, html)


def prepare(app: Any) -> None:
    if app.builder.format == "html":
        write_files(Path(app.outdir, "_static", FOLDER))


def place(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if MARKER.search(context.get("body", "")):
        context["body"] = with_widgets(context["body"])
        for name in FILES:
            if name.endswith(".css"):
                app.add_css_file(f"{FOLDER}/{name}")
            else:
                app.add_js_file(f"{FOLDER}/{name}", loading_method="defer")


def setup(app: Any) -> dict[str, bool]:
    app.connect("builder-inited", prepare)
    app.connect("html-page-context", place)
    return {"parallel_read_safe": True}
