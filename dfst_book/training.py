"""What chapters 01 to 04 share: the live run, its curves, and the conclusion that it supports."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import median
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter

from dfst_book.page import BLUE, GREY, Picture, Text, keep_results, picture, table
from dfst_book.parameters import RECIPE_OF
from dfst_lib.api.solving import solve
from dfst_lib.api.training import TrainResult, train
from dfst_lib.errors import DFSTError, DFSTWarning

CURVE_POINTS = 10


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


def train_live(task: str, parameters: Mapping[str, Any], **quick: Any) -> TrainResult:
    """Train under a notebook's parameters, as `options` reads them."""
    return train(task, **options(parameters, **quick))


def is_default(parameters: Mapping[str, Any]) -> bool:
    """Whether the run is the one for which a notebook's checks were written."""
    return dict(parameters) == {"profile": "quick", "seed": 0, "device": "cpu"}


def reach(run: TrainResult) -> str:
    """The RLG on validation inputs, saying so if that is only where the test stopped."""
    assert run.generalisation
    length, cap = run.generalisation.robust, run.generalisation.eval_digits
    return f"{length:,} digit{'s' * (length != 1)}" + " (the test's cap)" * (length == cap)


def takeaway(run: TrainResult, lesson: str) -> Text:
    """A chapter's conclusion. It draws the `lesson` only if the live network did generalise."""
    assert run.generalisation
    found, trained = run.generalisation, run.config.max_digits
    if run.wrong_steps:
        outcome = (
            f"In {run.steps:,} steps the live network did not learn the task: it still gets "
            f"{run.wrong_steps:,} steps of its training traces wrong. Try more steps."
        )
    elif found.robust > trained:
        outcome = (
            f"The live network saw operands of at most {trained} digits, and made no mistake up to "
            f"{reach(run)}. {lesson}"
        )
    elif found.robust == found.eval_digits:
        outcome = (
            f"The live network fits its traces, and made no mistake up to {reach(run)}. To see if "
            f"it generalises, raise `eval_digits` past the {trained} that it was trained on."
        )
    else:
        outcome = (
            f"The live network fits its traces, which show {run.data.coverage}, but it does not "
            f"generalise: its RLG is {reach(run)}, and it was trained on up to {trained}."
        )
    return Text(f"**Takeaway.** {outcome}")


def describe_run(run: TrainResult) -> Text:
    """A table of what the run cost and what it achieved."""
    crystal = run.exact and run.exact.table
    rows = {
        "Training": f"{run.steps:,} updates in {run.history['cpu_seconds']:.1f} CPU-seconds",
        "Last loss": f"{run.history['losses'][-1][1]:.1e}",
        "Wrong actions on its training traces": run.wrong_steps,
        "RLG on validation inputs": reach(run),
        "Its crystallised table": crystal
        and f"{len(crystal.states)} states, {run.verdict and run.verdict.verdict}",
    }
    return table(["Live run", ""], rows.items())


def report(run: TrainResult, parameters: Mapping[str, Any]) -> Text:
    """As `describe_run`, and keep the run's settings and results for `dfst collect`."""
    assert run.generalisation and run.model.task
    found = run.generalisation
    given = {"task": run.model.task.name, "profile": parameters.get("profile", "quick")}
    ended = {"eval_digits": found.eval_digits, "out_dir": run.folder}
    results = {
        "loss": run.history["losses"][-1][1],
        "wrong_steps": run.wrong_steps,
        "robust": found.robust,
        "probabilistic": found.probabilistic,
        "verdict": run.verdict and run.verdict.verdict,
        "cpu_seconds": run.history["cpu_seconds"],
    }
    keep_results(given | asdict(run.config) | ended, results)
    return describe_run(run)


def describe_plain_run(losses: Sequence[float], fits: bool, length: int, cap: int) -> Text:
    """What the network that chapter 01 writes by hand has learned."""
    fit = "now gets every step" if fits else "still gets some steps"
    capped = ", which is the test's cap" * (length == cap)
    return Text(
        f"The loss went from {losses[0]:.0e} to {losses[-1]:.0e}. Our plain network {fit} of its "
        f"training traces {'right' if fits else 'wrong'}. It was trained on at most 3 bits, and "
        f"its RLG is **{length}**{capped}."
    )


def settings_line(run: TrainResult) -> str:
    """The run's settings, which are the same on every machine, in one line."""
    config = run.config
    return (
        f"recipe {config.recipe}, seed {config.seed}, {config.steps:,} steps on {config.device}; "
        f"width {config.hidden}, {run.model.network.parameter_count:,} parameters; "
        f"{len(run.data.traces):,} traces of up to {config.max_digits} digits"
    )


def try_problem(run: TrainResult, problem: str) -> str:
    """A line on what the live network, running alone, makes of a problem."""
    task = run.model.task
    assert task
    try:
        with warnings.catch_warnings(action="ignore", category=DFSTWarning):
            answer = solve(problem, model=run.model)
    except DFSTError as error:
        return f"no answer: {error}"
    judged = "right" if answer == task.answer(task.parse(problem)) else "wrong"
    return f"{problem} = {answer} ({judged})"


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


def run_caption(run: TrainResult) -> str:
    """The caption of `plot_run`."""
    losses = run.history["losses"]
    return (
        f"The live run. Left: the loss goes from {losses[0][1]:.0e} to {losses[-1][1]:.0e}. Right: "
        f"the RLG, tested during training, ends at {reach(run)}. Only a point above the shaded "
        "band is a length that the network has never seen."
    )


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


#: For each network, each rule's share of the steps and the mean squared error on them.
RuleErrors = Mapping[str, Sequence[tuple[float, float]]]


def plot_rule_errors(by_rule: RuleErrors) -> Picture:
    """A dot for each rule and network."""
    alt = "Each rule's mean squared error against how often it fires, for two networks."
    with picture(alt, height=3.4) as result:
        (axes,) = result.axes
        for name, rules in by_rule.items():
            axes.loglog(*zip(*rules, strict=True), ".", alpha=0.4, label=name)
        axes.set(xlabel="the rule's share of the steps", ylabel="mean squared error on the rule")
        result.legend()
    return result


def rule_errors_caption(by_rule: RuleErrors) -> str:
    """The caption of `plot_rule_errors`. It compares the rarest tenth of rules to the commonest."""

    def ratio(rules: Sequence[tuple[float, float]]) -> float:
        errors, tenth = [error for _, error in sorted(rules)], max(len(rules) // 10, 1)
        return median(errors[:tenth]) / median(errors[-tenth:])

    ratios = " and ".join(f"{ratio(rules):,.1f} for {name}" for name, rules in by_rule.items())
    return (
        "Each dot is one of the expert's rules, with the rare ones on the left. The median error "
        f"of the rarest tenth, as a multiple of the commonest tenth's, is {ratios}."
    )
