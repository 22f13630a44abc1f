"""Figures and tables for chapter 07: drift, clusters of states, and proofs."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from dfst_book.page import GREY, Picture, Text, listed, picture, table
from dfst_book.results import cpu_time, recorded, share_proved, span
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.run import trace_table
from dfst_lib.kernels.packed import PackedTraces
from dfst_lib.kernels.runners import hidden_states
from dfst_lib.learn.generalisation import find_mistake
from dfst_lib.model.dfst import DFST
from dfst_lib.tasks.arithmetic import Arithmetic
from dfst_studies.dfst.exactness import OTHER_BASES, TEST_DIGITS, WIDTHS
from dfst_studies.harness.records import Records

LONGEST_SWEEP = 2**21  # digits, in the test of how far a network can walk along one operand


def spectrum(model: DFST, symbol: str) -> np.ndarray:
    """The eigenvalues of the symbol's matrix, largest first."""
    values = np.linalg.eigvals(model.A[model.symbols.index(symbol)].detach().double().numpy())
    return values[np.argsort(-abs(values))]


def sweep_horizon(model: DFST, task: Arithmetic, digit: str) -> int | None:
    """The first power of two n at which the network fails on a sum like 77…7+0, of n digits."""
    sizes = (2**power for power in range(1, LONGEST_SWEEP.bit_length()))
    return next((n for n in sizes if find_mistake(model, task, [f"{digit * n}+0"], 1)), None)


def plot_drift(models: Mapping[str, DFST], task: Arithmetic, alt: str) -> Picture:
    """The first model's eigenvalues; and where each model first errs, by its eigenvalue gap."""
    with picture(alt, columns=2, height=3.4, width_ratios=[2, 3]) as result:
        circle, horizon = result.axes
        for (label, model), marker in zip(models.items(), "os^D", strict=False):
            spectra = np.array([spectrum(model, digit) for digit in task.digits])
            if not circle.lines:
                circle.plot(spectra.real.ravel(), spectra.imag.ravel(), ".", alpha=0.6)
                circle.set(
                    title=f"Eigenvalues: {label}", xlabel="real", ylabel="imaginary", aspect=1
                )
            reached = [sweep_horizon(model, task, digit) or np.nan for digit in task.digits]
            gaps, survived = abs(spectra[:, 0] - spectra[:, 1]), np.isnan(reached)
            (points,) = horizon.loglog(gaps, reached, marker, label=label)
            tops = np.full(survived.sum(), LONGEST_SWEEP)
            horizon.plot(gaps[survived], tops, marker, color=points.get_color(), fillstyle="none")
        turn, ends = np.exp(1j * np.linspace(0, 2 * np.pi)), np.array(horizon.get_xlim())
        circle.plot(turn.real, turn.imag, color=GREY, linewidth=0.8)
        horizon.plot(ends, 1 / ends, ":", color=GREY, label="1 / gap")
        horizon.set(
            title="How far a run of one digit is survived",
            xlabel="gap between the top two eigenvalues",
            ylabel="digits at the first mistake",
        )
        result.legend()
    return result


def plot_condensation(
    models: Mapping[str, DFST], task: Arithmetic, inputs: Sequence[str], alt: str
) -> Picture:
    """Cosines between hidden states, which are ordered by the expert's state for the picture."""
    states = [rule.state for text in inputs for rule in rules_fired(task.table, cells_of(text))]
    order = sorted(range(len(states)), key=lambda step: task.table.states.index(states[step]))
    groups = {name: list(steps) for name, steps in groupby(order, states.__getitem__)}
    shown = np.concatenate([np.resize(steps, 20) for steps in groups.values()])  # 20 of each
    with picture(alt, columns=len(models), height=2.5, sharey=True) as result:
        for axes, (label, model) in zip(result.axes, models.items(), strict=True):
            data = PackedTraces([trace_table(task.table, text) for text in inputs], model.symbols)
            hidden = np.concatenate([block.states for block in hidden_states(model, data)])[shown]
            image = axes.imshow(hidden @ hidden.T, vmin=0, vmax=1, cmap="cividis")
            axes.set(title=label, xticks=[])
            axes.set_yticks(20 * np.arange(len(groups)) + 10, list(groups), size=8)
        result.figure.colorbar(image, ax=result.axes, label="cosine", shrink=0.8, extend="min")
    return result


def proof_table() -> Text:
    """How often the fast recipe ends in a proof: by task, by base and by width."""
    groups = [(task, "fast") for task in (*TEST_DIGITS, *OTHER_BASES)]
    rows = []
    for task, label in groups + [(task, f"width{hidden}") for task, hidden, _ in WIDTHS]:
        found = (records := recorded("exactness", task, label)).outcomes
        searches = [o["proof"]["search_seconds"] for o in found if "proof" in o]
        rows.append(
            [
                task,
                span(outcome["settings"]["hidden"] for outcome in found),
                share_proved(records),
                span(outcome["exact"]["states"] for outcome in found if "exact" in outcome),
                cpu_time(records),
                f"{1000 * max(searches):.1f} ms" if searches else None,
            ]
        )
    return table(
        ["Task", "Width", "Proved", "States", "Time to train and prove", "Longest search"], rows
    )


def control_table() -> Text:
    """What crystallising and proving make of networks that were never trained."""
    rows = []
    for task in ("add2", "add10"):
        for start, label in (("identity", "as training starts it"), ("random", "random matrices")):
            found = Records.read("exactness").where(task=task, start=start).outcomes
            right = listed(outcome.get("right_of_100_at_10_digits", "–") for outcome in found)
            rows.append([task, label, listed(outcome["verdict"] for outcome in found), right])
    return table(
        ["Task", "Untrained network", "Outcome by seed", "Right, of 100 ten-digit sums"], rows
    )
