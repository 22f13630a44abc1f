"""Figures and tables for chapter 06: the scan, and the benchmarks."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import ScalarFormatter

from dfst_book.page import BLUE, GREY, ORANGE, Picture, Text, picture, table
from dfst_studies.dfst.scaling import METHODS
from dfst_studies.dfst.speed import jobs
from dfst_studies.harness.records import Outcome, Records

RIVALS = {
    "autograd": "Fused, via autograd",
    "loop": "Loop",
    "compiled": "Compiled loop",
    "scan": "Scan",
}

#: The rows of `waits_table`: for each job, what its entries timed, and against what.
WAITS = {
    "passes": ("pass on {}", "the torch loop"),
    "networks": ("training step, {}", "the plain loop"),
    "table": ("dfst {}", "loading torch"),
    "caef": ("CAEF {}", "decoding in torch"),
    "universal": ("universal {}", "the machine itself"),
}


def _outcomes_on(device: str, records: Records | None) -> dict[str, Outcome]:
    records = Records.read("speed") if records is None else records
    chosen = records.of(jobs("full") + jobs("paper"), label=device)
    return {record["config"]["task"]: record["outcome"] for record in chosen if record["outcome"]}


def recorded_costs(part: str, records: Records | None = None) -> dict[str, Outcome]:
    """Each task's timings on a CPU. `part` is "pass", "training" or "evaluation"."""
    return {task: outcome[part] for task, outcome in _outcomes_on("cpu", records).items()}


def gpu_passes(records: Records | None = None) -> dict[str, Outcome]:
    """Each task's timings of one forward and backward pass on a GPU."""
    methods = "fused_ms", "loop_ms", "scan_ms", "scan_traces"
    passes = _outcomes_on("gpu", records).items()
    return {task: {key: row[key] for key in methods if key in row} for task, row in passes}


def pass_table(results: Mapping[str, Mapping[str, Any]]) -> Text:
    """What `bench` returns, as multiples of the fused kernel's time."""
    rivals = [method for method in RIVALS if all(f"{method}_ms" in row for row in results.values())]
    rows = []
    for task, row in results.items():
        ratios = [f"{row[f'{method}_ms'] / row['fused_ms']:,.1f}×" for method in rivals]
        rows.append([task, f"{row['fused_ms']:.3g} ms", *ratios, row["scan_traces"]])
    return table(["Task", "Fused", *map(RIVALS.__getitem__, rivals), "Traces in the scan"], rows)


def waits_table(*labels: str) -> Text:
    """What these jobs of `dfst_studies.dfst.waits` timed, each beside its yardstick."""
    records, rows = Records.read("speed"), []
    for label in labels:
        (record,), (what, yardstick) = records.of(jobs("full"), label=label), WAITS[label]
        for name, times in record["outcome"].items():
            ours, ratio = times["seconds"], times["yardstick_seconds"] / times["seconds"]
            time = f"{ours:.2g} s" if ours >= 0.1 else f"{1000 * ours:.3g} ms"
            rows.append([what.format(name), time, yardstick, f"{ratio:.2g}×"])
    return table(["What", "CPU time", "Against", "Speed-up"], rows)


def processor(**fields: str) -> str:
    """The processor on which the jobs with these fields were timed."""
    found = (r["hardware"] for r in Records.read("speed").of(jobs("full"), **fields))
    return ", ".join(sorted({f"{h['cpu']} ({h['core']})" for h in found}))


def gpu_name() -> str:
    """The card on which the GPU's timings were recorded."""
    return ", ".join({str(r["hardware"]["gpu"]) for r in Records.read("speed").of(jobs("paper"))})


def training_table() -> Text:
    """The cost of a whole training step, and how near the kernel comes to the core's peak."""
    rows = [
        [
            task,
            f"{row['step_ms']:.3g} ms",
            f"{1 - row['backprop_ms'] / row['step_ms']:.0%}",
            f"{row['fused_gflops']:.0f}",
            f"{max(row['l1_gflops'], row['mm_gflops']):.0f}",
            f"{row['fused_gflops'] / max(row['l1_gflops'], row['mm_gflops']):.0%}",
        ]
        for task, row in recorded_costs("training").items()
    ]
    return table(
        ["Task", "Training step", "Optimiser's share", "Kernel, GFLOP/s", "Peak", "Share of peak"],
        rows,
    )


def evaluation_table() -> Text:
    """The cost of one step of the length test."""
    rows = [
        [
            task,
            *(f"{row[f'{key}_ns']:,.0f} ns" for key in ("torch_loop", "one_thread", "all_threads")),
            f"{row['torch_loop_ns'] / row['one_thread_ns']:.0f}×",
        ]
        for task, row in recorded_costs("evaluation").items()
    ]
    return table(
        ["Task", "Torch loop", "Ours, one thread", "Ours, all threads", "Gain on one thread"], rows
    )


def plot_scaling() -> Picture:
    """Time above and memory below, for each recorded series."""
    series = {"length": (0, "steps a trace"), "width": (1, "width"), "single": (1, "width")}
    alt = "Time and memory of the fused kernel, the loop and the scan, against length and width."
    with picture(alt, columns=3, rows=2, height=4.8, sharex="col", sharey="row") as result:
        for column, (name, (axis, label)) in enumerate(series.items()):
            (record,) = Records.read("speed").where(series=name)
            points = record["config"]["points"]
            length, hidden, batch = points[0]
            for axes, unit in zip(result.axes[column::3], ("ms", "megabytes"), strict=True):
                for method, marker in zip(METHODS, "os^", strict=True):
                    values = [point[unit][method] for point in record["outcome"]["points"]]
                    axes.loglog(
                        [point[axis] for point in points], values, marker=marker, label=method
                    )
                axes.xaxis.set_major_formatter(ScalarFormatter())
            fixed = f"{length:,} steps" if axis else f"width {hidden}"
            result.axes[column].set_title(f"batch {batch}, {fixed}")
            result.axes[column + 3].set_xlabel(label)
        result.axes[0].set_ylabel("milliseconds a pass")
        result.axes[3].set_ylabel("megabytes held")
        result.legend()
    return result


def _box(axes: Axes, x: float, y: int, label: str, colour: str) -> None:
    frame = {"boxstyle": "round", "fc": "white", "ec": colour}
    axes.text(x, y, f"${label}$", ha="center", va="center", bbox=frame, size=11)


def _arrow(axes: Axes, start: tuple[float, int], end: tuple[float, int], colour: str) -> None:
    style = {"arrowstyle": "-|>", "color": colour, "shrinkA": 13, "shrinkB": 13}
    axes.annotate("", end, start, arrowprops=style, zorder=0)


def plot_sweeps() -> Picture:
    """Blelloch's two sweeps over eight steps, as trees."""
    alt = "Two binary trees over eight steps: products go up one, and states come down the other."
    with picture(alt, rows=2, height=5.4) as result:
        up, down = result.axes
        for level, size in enumerate((1, 2, 4, 8)):
            for first in range(0, 8, size):
                x, half = first + size / 2, size // 2
                product = f"M_{{{first}:{first + size}}}" if level else f"M_{first}"
                _box(up, x, level, product, BLUE)
                _box(down, x, level, f"h_{first}", ORANGE)
                if level:
                    left, right = (x - size / 4, level - 1), (x + size / 4, level - 1)
                    _arrow(up, left, (x, level), BLUE)
                    _arrow(up, right, (x, level), BLUE)
                    _arrow(down, (x, level), left, GREY)
                    _arrow(down, (x, level), right, ORANGE)
                    factor = f"M_{{{first}:{first + half}}}" if half > 1 else f"M_{first}"
                    down.text(x + size / 8 + 0.06, level - 0.45, f"${factor}$", color=BLUE)
        for axes, title in (
            (up, "Up-sweep: multiply neighbours"),
            (down, "Down-sweep: hand down states"),
        ):
            axes.set(xlim=(0, 8.2), ylim=(-0.4, 3.4), title=title)
            axes.set_axis_off()
    return result
