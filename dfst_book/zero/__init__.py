"""The zero paper's claims beside our records. book/claims.md states each verdict's rule."""

import numpy as np

from dfst_book.claims import Claim, Finding
from dfst_book.page import NOT_RUN, listed
from dfst_book.zero.results import CUTOFF, FEW_SHOT, NAMES, Results, small_savings
from dfst_book.zero.saving import Saving, mean, percent
from dfst_studies.harness.records import Records
from dfst_studies.zero.data import PUBLISHED, TRAINING
from dfst_studies.zero.english import ARITHMETIC
from dfst_studies.zero.study import COMPARED

SAVING = 0.5  #: the share of the examples that pretraining saves in the paper
FAILS = 0.25  #: we call a lower accuracy a failure
CENSORED = 0.05  #: an interval that leaves out more of its resamples cannot confirm a saving
SMALL, GPT2 = "4 layers", "GPT-2"


def _judged(claim: str, paper: str, checks: dict[str, bool]) -> Claim:
    """`checks` maps each of our figures, in words, to whether it agrees with the paper."""
    return Claim(claim, paper, listed(checks) or NOT_RUN, Finding.of(*checks.values()))


def _confounded(claim: Claim) -> Claim:
    """The paper pretrains on text with no arithmetic, so GPT-2's weights confirm only in part."""
    finding = Finding.PARTLY if claim.finding == Finding.REPRODUCED else claim.finding
    return claim._replace(ours=f"{claim.ours}; its weights have read sums", finding=finding)


def _zero_shot(model: str, results: Results) -> Claim:
    scores = {name: results.accuracy(kind) for kind, name in NAMES.items()}
    checks = {f"{name}: {s:.1%}": s < FAILS for name, s in scores.items() if np.isfinite(s)}
    return _judged(f"With no examples of 0, it fails ({model})", "fails", checks)


def _filter(small: Results) -> Claim:
    found = {kind: each["arithmetic"] for kind, each in small.perplexities().items()}
    claim, paper = f"Filtered English teaches no arithmetic ({SMALL})", "high perplexity on sums"
    ours = listed(f"{NAMES[kind]}: {perplexity:,.0f}" for kind, perplexity in found.items())
    if not {"filtered", "unfiltered"} <= set(found):
        return _judged(claim, paper, {})
    if found["unfiltered"] > len(ARITHMETIC):  # worse than guessing: there was none to filter out
        return Claim(claim, paper, ours, Finding.UNTESTABLE)
    return _judged(claim, paper, {ours: found["filtered"] > len(ARITHMETIC)})


def _few_shot(model: str, pretraining: str, examples: int, **rates: Results) -> Claim:
    scores = {rate: results.accuracy(pretraining, examples) for rate, results in rates.items()}
    least, ran = FEW_SHOT[examples], {rate: s for rate, s in scores.items() if np.isfinite(s)}
    checks = {f"{score:.1%} at the {rate} rate": score > least for rate, score in ran.items()}
    claim = f"Pretrained, {examples:,} examples are enough ({model})"
    return _judged(claim, f"above {least:.0%}", checks)


def _saving(model: str, ours: str, *equal_rates: Saving) -> Claim:
    """Only comparisons at one learning rate count, as the rate by itself changes the saving."""
    if any(np.isnan(each.value) for each in equal_rates):
        finding = Finding.NOT_RUN
    else:
        saves = all(each.low > 0 for each in equal_rates)
        enough = all(each.high >= SAVING and each.censored <= CENSORED for each in equal_rates)
        finding = Finding.of(saves, saves and enough)
    return Claim(f"Pretraining saves examples ({model})", f"about {SAVING:.0%}", ours, finding)


def _small_saving(records: Records) -> Claim:
    found = small_savings(records)
    ours = (
        f"{found.untuned} with both at the untuned learning rate; {found.crossed} with both at "
        f"the pretrained model's; {found.tuned} only when their rates differ"
    )
    return _saving(SMALL, ours, found.untuned, found.crossed)


def _gpt2_saving(gpt2: Results) -> Claim:
    counted, every = (gpt2.savings(PUBLISHED, bar=bar)[-1] for bar in (True, False))
    ours = (
        f"{counted}, with {percent(counted.censored)} of the resamples censored; "
        f"{every} with the runs below the bar"
    )
    return _confounded(_saving(GPT2, ours, counted, every))


def _digits(small: Results, base: int) -> list[Claim]:
    """The two claims on which digits a model can use with no examples, for each pretraining."""
    worst, best, third = {}, {}, base // 3
    for kind in COMPARED:
        if np.isfinite(scores := mean(small.by_digit(kind, base))).all():
            order = scores.argsort().tolist()
            lowest = ", ".join(f"{digit} ({scores[digit]:.1%})" for digit in order[:3])
            worst[f"{NAMES[kind]}, worst first: {lowest}"] = set(order[:2]) == {0, base - 1}
            top = order[-1]
            best[f"{NAMES[kind]}: {top} ({scores[top]:.0%})"] = third <= top < base - third
    where = f"in base {base} ({SMALL})"
    return [
        _judged(f"Held out, the end digits do worst {where}", f"0 and {base - 1}", worst),
        _judged(f"Held out, a middle digit does best {where}", "middle digits", best),
    ]


def _neighbours(small: Results) -> Claim:
    checks = {}
    for kind in COMPARED:
        if np.isfinite(counts := small.neighbours(kind, 10, CUTOFF)).all():
            middle = counts[3:7].mean()
            ours = f"{NAMES[kind]}: {counts[0]:.1f} and {counts[9]:.1f}, against {middle:.1f}"
            checks[ours] = max(counts[0], counts[9]) < middle
    claim = f"0 and 9 have fewer close embeddings than middle digits ({SMALL})"
    return _judged(claim, "fewer", checks)


def claims(records: Records | None = None) -> list[Claim]:
    """A verdict on each of the paper's claims, by default from the published records."""
    records = Records.read("zero") if records is None else records
    small, tuned, gpt2 = (Results(series, records) for series in ("small", "tuned", "gpt2"))
    large = "With no examples of 0, it fails (1B models)"
    return [
        _small_saving(records),
        _gpt2_saving(gpt2),
        _zero_shot(SMALL, tuned),
        _zero_shot(GPT2, gpt2),
        Claim(large, "fails", "no model of that size", Finding.UNTESTABLE),
        _filter(small),
        *(_few_shot(SMALL, "filtered", count, tuned=tuned, untuned=small) for count in FEW_SHOT),
        *(_confounded(_few_shot(GPT2, PUBLISHED, count, tuned=gpt2)) for count in FEW_SHOT),
        *(claim for base in TRAINING for claim in _digits(small, base)),
        _neighbours(small),
    ]


def main_claim(records: Records | None = None) -> Claim:
    """The saving, in plain words. The 4-layer model decides, as only it read no arithmetic."""
    records = Records.read("zero") if records is None else records
    small, gpt2 = small_savings(records), Results("gpt2", records).savings(PUBLISHED)[-1]

    def needs(saving: Saving) -> str:
        return f"{percent(abs(saving.value))} {'fewer' if saving.value > 0 else 'more'}"

    return Claim(
        "A language model that has read English needs fewer examples to learn sums with 0",
        "about half as many",
        f"having read English, our small model needed {needs(small.crossed)} examples in one test "
        f"and {needs(small.untuned)} in another, and {needs(small.tuned)} only when it also had "
        "another learning rate; "
        f"GPT-2 needed {needs(gpt2)}, but it has already read sums",
        _small_saving(records).finding,
    )
