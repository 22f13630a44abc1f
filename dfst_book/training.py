"""What chapters 01 to 04 share: the live run's settings, figures, plots and verdict."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter

from dfst_book.page import BLUE, GREY, Picture, Text, keep_results, picture, table
from dfst_book.parameters import RECIPE_OF
from dfst_lib.api.solving import solve
from dfst_lib.api.training import TrainResult
from dfst_lib.errors import DFSTError
from dfst_studies.harness.collecting import folder_row

CURVE_POINTS = 10
GENERALISES = "generalises"


def options(parameters: Mapping[str, Any], **quick: Any) -> dict[str, Any]:
    """A notebook's parameters as keywords of `train`. `quick` has defaults for that profile alone.

    Only the slow profiles show a progress bar, so none is left in the book's pages.
    """
    settings = dict(parameters)
    profile = settings.pop("profile", "quick")
    recipe = settings.setdefault("recipe", RECIPE_OF[profile])
    defaults = quick if (profile, recipe) == ("quick", "fast") else {}
    shown = {"curve_points": CURVE_POINTS, "progress": recipe != "fast"}
    return {"out": settings.pop("out_dir", None)} | shown | defaults | settings


def is_default(parameters: Mapping[str, Any]) -> bool:
    """Whether the run is the one for which a notebook's checks were written."""
    return dict(parameters) == {"profile": "quick", "seed": 0, "device": "cpu"}


def reach(run: TrainResult) -> str:
    """The RLG on validation inputs, saying so if that is only where the test stopped."""
    assert run.generalisation
    length, cap = run.generalisation.robust, run.generalisation.eval_digits
    return f"{length:,} digit{'s' * (length != 1)}" + " (the test's cap)" * (length == cap)


def verdict(run: TrainResult) -> str:
    """The live network generalises if it fits its traces, and its RLG is above their length."""
    assert run.generalisation
    if run.wrong_steps:
        return "has not learned its training traces"
    if run.generalisation.robust > run.config.max_digits:
        return GENERALISES
    return "does not generalise" if run.generalisation.mistake else "is untested on longer inputs"


def report(run: TrainResult, parameters: Mapping[str, Any]) -> Text:
    """A table of what the run cost and achieved. The same is kept for `dfst collect`."""
    crystal = run.exact and run.exact.table
    _, settings, results = folder_row(run.folder)
    keep_results(settings | {"profile": parameters.get("profile", "quick")}, results)
    rows = {
        "Training": f"{run.steps:,} updates in {results['cpu_seconds']:.1f} CPU-seconds",
        "Last loss": f"{results['loss']:.1e}",
        "Wrong actions on its training traces": run.wrong_steps,
        "RLG on validation inputs": reach(run),
        "Its crystallised table": crystal and f"{len(crystal.states)} states, {results['verdict']}",
    }
    return table(["Live run", ""], rows.items())


def settings_line(run: TrainResult) -> str:
    """The run's settings, which are the same on every machine, in one line."""
    config = run.config
    return (
        f"recipe {config.recipe}, seed {config.seed}, {config.steps:,} steps on {config.device}; "
        f"width {config.hidden}, {run.model.network.parameter_count:,} parameters; "
        f"{len(run.data.traces):,} traces of up to {config.max_digits} digits"
    )


def try_problem(run: TrainResult, problem: str) -> str:
    """The live network's checked answer to a problem, or the error that it ends in."""
    try:
        return f"{problem} = {solve(problem, model=run.model)} (right)"
    except DFSTError as error:
        return str(error)


def length_axis(axes: Axes, trained: int, cap: int) -> None:
    """Make the y axis show lengths, with the training range shaded and the test's cap dotted."""
    axes.set_yscale("symlog", linthresh=1, linscale=0.4)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    axes.axhspan(0, trained, color=GREY, alpha=0.15, linewidth=0, label="lengths trained on")
    axes.axhline(cap, color=GREY, linestyle=":", label="the test's cap")
    axes.set_ylim(0, cap * 1.6)


def plot_curve(
    axes: Axes, curve: Sequence[Mapping[str, float]], x: str = "step", **style: Any
) -> None:
    """Draw the RLG that was measured during training, against steps or against CPU time."""
    axes.plot([point[x] for point in curve], [point["robust"] for point in curve], **style)


def plot_run(run: TrainResult) -> Picture:
    """Loss and length reached, against training steps."""
    alt = "The training loss, and the length up to which the network is right, against steps."
    with picture(alt, columns=2, sharex=True) as result:
        loss, length = result.axes
        loss.semilogy(*zip(*run.history["losses"], strict=True), color=BLUE, linewidth=1)
        loss.set(xlabel="updates", ylabel="mean squared error", title="Loss")
        plot_curve(length, run.history["curve"], color=BLUE, marker="o")
        assert run.generalisation
        length_axis(length, run.config.max_digits, run.generalisation.eval_digits)
        length.set(xlabel="updates", ylabel="RLG, in digits", title="Length reached")
        length.xaxis.set_major_formatter(EngFormatter(sep=""))
        result.legend()
    return result


def plot_margins(margins: Mapping[int, float], trained: int) -> Picture:
    """The smallest margin in a run, against the length of the operands."""
    with picture("The network's smallest margin against the operands' length.") as result:
        (axes,) = result.axes
        axes.semilogx(list(margins), [max(m, -1) for m in margins.values()], marker="o")
        axes.axvspan(0, trained, color=GREY, alpha=0.15, linewidth=0, label="lengths trained on")
        axes.axhline(0, color=GREY, linestyle=":", label="below this, a mistake")
        axes.set_xticks(list(margins), map(str, margins))
        axes.minorticks_off()
        axes.set(xlabel="bits in each operand", ylabel="smallest margin, cut off at −1")
        result.legend()
    return result


def plot_rule_errors(by_rule: Mapping[str, Sequence[tuple[float, float]]]) -> Picture:
    """For each network and rule, a dot at the rule's share of the steps and its error on them."""
    alt = "Each rule's mean squared error against how often it fires, for two networks."
    with picture(alt, height=3.4) as result:
        (axes,) = result.axes
        for name, rules in by_rule.items():
            axes.loglog(*zip(*rules, strict=True), ".", alpha=0.4, label=name)
        axes.set(xlabel="the rule's share of the steps", ylabel="mean squared error on the rule")
        result.legend()
    return result


def rare_to_common(rules: Sequence[tuple[float, float]]) -> float:
    """The median error of the rarest tenth of the rules, as a multiple of the commonest tenth's."""
    errors, tenth = [error for _, error in sorted(rules)], max(len(rules) // 10, 1)
    return median(errors[:tenth]) / median(errors[-tenth:])
