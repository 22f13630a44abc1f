"""The paper's claims, each beside what the records say."""

import numpy as np

from dfst_book.claims import Claim, Finding
from dfst_book.zero import published
from dfst_book.zero.results import CUTOFF, Results
from dfst_book.zero.tables import NOT_RUN, interval, percent, tested
from dfst_studies.zero.problems import PRETRAININGS, TRAINING
from dfst_studies.zero.saving import mean
from dfst_studies.zero.study import COMPARED, SEEDS

FAILS = 0.25  #: we call a lower accuracy a failure


def _claim(claim: str, paper: str, ours: str | None, *checks: bool) -> Claim:
    return Claim(claim, paper, ours or NOT_RUN, Finding.of(*checks))


def _zero_shot(claim: str, results: Results) -> Claim:
    kinds = [kind for kind in PRETRAININGS if results.runs(kind)]
    ours = "; ".join(f"{kind}: {tested(results.runs(kind))}" for kind in kinds)
    scores = [score for kind in kinds if not np.isnan(score := results.accuracy(kind))]
    return _claim(claim, "fails", ours, *(score < FAILS for score in scores))


def _filter(results: Results) -> Claim:
    claim, paper = "Filtered English teaches no arithmetic", "high perplexity"
    found = {kind: read["perplexity"] for kind in PRETRAININGS if (read := results.english(kind))}
    if len(found) < len(PRETRAININGS):
        return _claim(claim, paper, None)
    ours = "; ".join(f"{kind}: {each['arithmetic']:,.0f}" for kind, each in found.items())
    filtered, raw = (found[kind]["arithmetic"] for kind in ("filtered", "unfiltered"))
    if raw > 14:  # worse than a guess among arithmetic's symbols: the text had none to filter out
        return Claim(claim, paper, ours, Finding.UNTESTABLE)
    return _claim(claim, paper, ours, filtered > 14)


def _few_shot(results: Results, examples: int, least: float) -> Claim:
    score = results.accuracy("filtered", examples)
    return _claim(
        f"Pretrained, {examples:,} examples are enough",
        f"above {least:.0%}",
        tested(results.runs("filtered", examples)),
        *([] if np.isnan(score) else [score > least]),
    )


def _saving(results: Results) -> Claim:
    claim, paper = "Pretraining saves examples", f"about {published.SAVING:.0%}"
    found, seeds = results.savings()[-1], len(results.few_shot("filtered"))
    if np.isnan(found.value):
        return _claim(claim, paper, None)
    ours = f"{percent(found.value, 0)} ({interval(found)})"
    if seeds < len(SEEDS):
        ours += f", from only {seeds} of {len(SEEDS)} seeds"
        return _claim(claim, paper, ours)
    saves = found.low > 0
    return _claim(claim, paper, ours, saves, saves and found.high >= published.SAVING)


def _ends_against_middle(values: np.ndarray, unit: str) -> tuple[str | None, list[bool]]:
    """Are the first and the last digit's values below the mean of the middle third's?"""
    third = len(values) // 3
    first, last, middle = values[0], values[-1], mean(values[third:-third])
    if np.isnan([first, last, middle]).any():
        return None, []
    ours = f"0: {first:{unit}}; {len(values) - 1}: {last:{unit}}; middle: {middle:{unit}}"
    return ours, [first < middle, last < middle]


def _digits(results: Results, base: int) -> Claim:
    scores = np.concatenate([results.by_digit(kind, base) for kind in COMPARED])
    ours, checks = _ends_against_middle(means := mean(scores), ".0%")
    if ours and (known := np.isfinite(means).sum()) < base:  # the others might yet be worse
        ours, checks = f"{ours}; only {known} of {base} digits run", []
    return _claim(f"Base {base}: middle digits do best", f"0, {base - 1} worst", ours, *checks)


def _neighbours(results: Results) -> Claim:
    counts = mean([results.neighbours(kind, 10, CUTOFF) for kind in COMPARED])
    ours, checks = _ends_against_middle(counts, ".1f")
    return _claim("0 and 9 have fewer close digits", "fewer", ours, *checks)


def claims() -> list[Claim]:
    results = Results()
    return [
        _zero_shot("Zero-shot, 4 layers", results),
        _zero_shot("Zero-shot, GPT-2's size", Results("large")),
        Claim("Zero-shot, 1B models", "fails", NOT_RUN, Finding.UNTESTABLE),
        _filter(results),
        *(_few_shot(results, *figure) for figure in published.FEW_SHOT.items()),
        _saving(results),
        *(_digits(results, base) for base in TRAINING),
        _neighbours(results),
    ]
