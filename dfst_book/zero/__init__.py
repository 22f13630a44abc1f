"""The chapter on zero: its live run, and the paper's claims beside our records."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dfst_book.claims import Claim, Finding
from dfst_book.page import NOT_RUN
from dfst_book.parameters import read_parameters
from dfst_book.zero.display import interval, percent, tested
from dfst_book.zero.plots import NAMES
from dfst_book.zero.results import CUTOFF, FEW_SHOT, SAVING, Results, mean, savings
from dfst_lib.errors import BadInput
from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.zero.data import PRETRAININGS, PUBLISHED, TRAINING, Run
from dfst_studies.zero.english import ARITHMETIC
from dfst_studies.zero.jobs import restore, with_steps
from dfst_studies.zero.model import LanguageModel, Transformer
from dfst_studies.zero.study import (
    COMPARED,
    CONTROL_SEEDS,
    EXAMPLES,
    LONG,
    SMALL,
    shipped,
)
from dfst_studies.zero.train import learn, score

ENGLISH_ONLY = "english-only"  # unfiltered English, and then no arithmetic at all
STEPS = {"quick": SMALL["recipe"]["steps"], "full": LONG["recipe"]["steps"]}
MAX_STEPS = 100_000
FAILS = 0.25  #: we call a lower accuracy a failure


def read_run(namespace: Mapping[str, Any]) -> tuple[Run, int]:
    """The run and the steps that a notebook's `globals()` ask for."""
    given = read_parameters(namespace, "profile seed steps", "base digit examples pretraining")
    profile, kind = given.get("profile", "quick"), given.get("pretraining", "none")
    if profile not in STEPS:
        raise BadInput(
            "profile paper trains GPT-2, which is too large for a notebook; "
            "run dfst reproduce zero --profile paper"
        )
    if kind not in (kinds := (*PRETRAININGS, ENGLISH_ONLY)):
        raise BadInput(f"pretraining must be one of {', '.join(kinds)}, not {kind!r}")
    if (steps := given.get("steps", STEPS[profile])) > MAX_STEPS:
        raise BadInput(f"steps must be at most {MAX_STEPS:,}, not {steps:,}")
    if kind == ENGLISH_ONLY:
        if asked := [name for name in ("examples", "steps") if given.get(name)]:
            raise BadInput(f"{ENGLISH_ONLY} never trains on arithmetic, so it takes no {asked[0]}")
        kind, steps = "unfiltered", 0
    shown = given.get("base", 10), given.get("digit"), given.get("examples", 0)
    return Run(*shown, kind, given.get("seed", 0)), steps


def train_live(run: Run, steps: int) -> tuple[LanguageModel, Outcome]:
    """Train and score the small transformer. Pretraining is loaded from the shipped weights."""
    model = Transformer(run.seed)
    if run.pretraining != "none":
        restore(model, shipped(run.pretraining))
    if not steps:
        return model, score(run, model)
    recipe = Recipe(**with_steps(SMALL, steps)["recipe"])
    return model, learn([run], [model], recipe, SMALL["batch"], rounds=SMALL["rounds"])[0]


def _claim(claim: str, paper: str, ours: str | None, *checks: bool) -> Claim:
    return Claim(claim, paper, ours or NOT_RUN, Finding.of(*checks))


def _zero_shot(claim: str, results: Results) -> Claim:
    kinds = [kind for kind in NAMES if results.runs(kind)]
    ours = "; ".join(f"{NAMES[kind]}: {tested(results.runs(kind))}" for kind in kinds)
    scores = [score for kind in kinds if not np.isnan(score := results.accuracy(kind))]
    return _claim(claim, "fails", ours, *(score < FAILS for score in scores))


def _filter(results: Results) -> Claim:
    claim, paper = "Filtered English teaches no arithmetic", "high perplexity on sums"
    found = {kind: read["perplexity"] for kind in PRETRAININGS if (read := results.english(kind))}
    if len(found) < len(PRETRAININGS):
        return _claim(claim, paper, None)
    ours = "; ".join(f"{NAMES[kind]}: {each['arithmetic']:,.0f}" for kind, each in found.items())
    filtered, raw = (found[kind]["arithmetic"] for kind in ("filtered", "unfiltered"))
    if raw > len(ARITHMETIC):  # worse than guessing: the text had no arithmetic to filter out
        return Claim(claim, paper, ours, Finding.UNTESTABLE)
    return _claim(claim, paper, ours, filtered > len(ARITHMETIC))


def _few_shot(size: str, results: Results, pretraining: str, examples: int) -> Claim:
    score, least = results.accuracy(pretraining, examples), FEW_SHOT[examples]
    return _claim(
        f"Pretrained, {examples:,} examples are enough, {size}",
        f"above {least:.0%}",
        tested(results.runs(pretraining, examples)),
        *([] if np.isnan(score) else [score > least]),
    )


def _saving(
    claim: str, results: Results, pretraining: str, crossed: Results | None = None
) -> Claim:
    """`crossed` has runs with no pretraining, at the pretrained model's rate."""
    paper = f"about {SAVING:.0%}"
    found, seeds = results.savings(pretraining)[-1], len(results.few_shot(pretraining))
    if np.isnan(found.value):
        return _claim(claim, paper, None)
    ours = f"{percent(found.value, 0)} (95% interval: {interval(found)})"
    ours += f", so it needs {1 - found.value:.1f} times as many" * (found.value < 0)
    if seeds < len(CONTROL_SEEDS):
        return _claim(claim, paper, f"{ours}; from only {seeds} of {len(CONTROL_SEEDS)} seeds")
    checks = [found.low > 0, found.low > 0 and found.high >= SAVING]
    if crossed and len(scratch := crossed.few_shot("none")) == seeds:
        control = savings(EXAMPLES, scratch, results.few_shot(pretraining))[-1]
        ours += f" with a rate for each; {percent(control.value, 0)} ({interval(control)}) "
        ours += "when both have the pretrained model's"
        checks.append(control.low > 0)
    return _claim(claim, paper, ours, *checks)


def _ends_against_middle(values: np.ndarray, unit: str) -> tuple[str | None, list[bool]]:
    """Are the first and the last digit's values below the mean of the middle third's?"""
    third = len(values) // 3
    first, last, middle = values[0], values[-1], mean(values[third:-third])
    if np.isnan([first, last, middle]).any():
        return None, []
    ours = f"0: {first:{unit}}; {len(values) - 1}: {last:{unit}}"
    ours += f"; {third} to {len(values) - third - 1}: {middle:{unit}}"
    return ours, [first < middle, last < middle]


def _digits(results: Results, base: int) -> Claim:
    scores = np.concatenate([results.by_digit(kind, base) for kind in COMPARED])
    ours, checks = _ends_against_middle(means := mean(scores), ".0%")
    if ours and (known := np.isfinite(means).sum()) < base:  # the others might yet be worse
        ours, checks = f"{ours}; only {known} of {base} digits run", []
    return _claim(f"Base {base}: middle digits do best", f"0, {base - 1} worst", ours, *checks)


def _neighbours(results: Results) -> Claim:
    """Each pretraining is judged apart, as their cosines have different ranges."""
    parts, checks = [], []
    for kind in COMPARED:
        ours, passed = _ends_against_middle(results.neighbours(kind, 10, CUTOFF), ".1f")
        parts += [f"{NAMES[kind]} ({ours})"] if ours else []
        checks += passed
    found = f"at a cosine above {CUTOFF}: {', '.join(parts)}" if parts else None
    return _claim("0 and 9 have fewer close digits among the embeddings", "fewer", found, *checks)


def claims(records: Records | None = None) -> list[Claim]:
    """A verdict on each of the paper's claims, by default from the published records."""
    labels = "small", "tuned", "crossed", "gpt2"
    results, tuned, crossed, gpt2 = (Results(label, records=records) for label in labels)
    return [
        _zero_shot("Zero-shot, 4 layers", tuned),
        _zero_shot("Zero-shot, GPT-2's size", gpt2),
        Claim("Zero-shot, 1B models", "fails", "no model of that size", Finding.UNTESTABLE),
        _filter(results),
        *(_few_shot("4 layers", tuned, "filtered", examples) for examples in FEW_SHOT),
        *(_few_shot("GPT-2's size", gpt2, PUBLISHED, examples) for examples in FEW_SHOT),
        _saving("Pretraining saves examples, 4 layers", tuned, "filtered", crossed),
        _saving("Pretraining saves examples, GPT-2's size", gpt2, PUBLISHED),
        *(_digits(results, base) for base in TRAINING),
        _neighbours(results),
    ]


def headline() -> list[Claim]:
    """The claims on the examples that the two models need, which open the chapter."""
    return [c for c in claims() if c.claim.endswith(("4 layers", "GPT-2's size"))]
