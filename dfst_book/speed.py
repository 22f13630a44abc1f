"""Tables and figures of the benchmarks."""

from collections.abc import Mapping
from typing import Any

from matplotlib.ticker import ScalarFormatter

from dfst_book.page import Picture, Text, picture, table
from dfst_lib.records.record import load_records
from dfst_lib.speed.bench import PAPER_TASKS
from dfst_studies.results.scaling import METHODS

RIVALS = {
    "autograd": "Fused, via autograd",
    "loop": "Loop",
    "compiled": "Compiled loop",
    "scan": "Scan",
}


def recorded_costs(part: str) -> dict[str, dict[str, Any]]:
    """By task: "pass", "training" or "evaluation"."""
    found = {record["job"]: record["outcome"] for record in load_records("speed")}
    return {task: found[f"{task}-cpu"][part] for task in PAPER_TASKS if found.get(f"{task}-cpu")}


def gpu_passes() -> dict[str, dict[str, Any]]:
    found = {record["job"]: record["outcome"] for record in load_records("speed")}
    return {task: found[f"{task}-gpu"] for task in PAPER_TASKS if found.get(f"{task}-gpu")}


def pass_table(results: Mapping[str, Mapping[str, Any]]) -> Text:
    """What `bench` returns, as multiples of the fused kernel's time."""
    rivals = [method for method in RIVALS if all(f"{method}_ms" in row for row in results.values())]
    rows = []
    for task, row in results.items():
        ratios = [f"{row[f'{method}_ms'] / row['fused_ms']:,.1f}×" for method in rivals]
        rows.append([task, f"{row['fused_ms']:.3g} ms", *ratios, row["scan_traces"]])
    return table(["Task", "Fused", *map(RIVALS.__getitem__, rivals), "Traces in the scan"], rows)


def gpu_table() -> Text:
    cards = {r["hardware"]["gpu"] for r in load_records("speed") if r["job"].endswith("-gpu")}
    return Text(
        f"{pass_table(gpu_passes()).markdown}\n\nRecorded on an {', '.join(sorted(cards))} by "
        "`dfst reproduce speed --profile paper --out results`."
    )


def training_table() -> Text:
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
            (record,) = load_records("speed", series=name)
            points, (length, hidden, batch) = (
                record["config"]["points"],
                record["config"]["points"][0],
            )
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
