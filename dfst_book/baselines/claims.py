"""What the DFST paper says of the Neural GPU and of Transformers, beside our records."""

from statistics import median

from dfst_book.baselines.report import Recorded
from dfst_book.claims import Claim, Finding
from dfst_studies.baselines.scoring import GATE

MOSTLY = 0.9  # the accuracy at which a network counts as reaching a length


def _counted(study: Recorded, *learners: str) -> list[tuple[str, str]]:
    """The tasks and learners whose every seed learned its training length."""
    return [
        (task, learner)
        for task in ("add2", "add10", "mult2")
        for learner in learners
        if (runs := study.runs(task, learner))
        and all(r["at_training_length"] >= GATE for r in runs)
    ]


def _listed(lengths: list[int]) -> str:
    return ", ".join(map(str, lengths))


def _samples(study: Recorded) -> Claim:
    """Two trials that differ in their samples alone can show that few are too few, but no more."""
    trials = study.jobs("add2", "neural-gpu", "trial")
    few = min(trials, key=lambda trial: trial["config"]["settings"]["samples"])
    starved, fed = (trial["outcome"]["runs"][0] for trial in (few, trials[0]))
    ours = "; ".join(
        f"{run['at_training_length']:.0%} right at {run['digits']} bits "
        f"from {run['samples']:,} samples"
        for run in (starved, fed)
    )
    # Ours trains on shorter inputs than the paper's, of which there are not 200K.
    return Claim(
        "The Neural GPU needs many samples", "about 200K", f"add2: {ours}", Finding.UNTESTABLE
    )


def _seeds(study: Recorded) -> Claim:
    """A seed can decide whether a run learns in time, and how far it reaches: twofold counts."""
    said, checks = [], []
    for task, name in _counted(study, "neural-gpu"):
        lengths = study.lengths(task, name)
        slow = sum("missed" in run for run in study.runs(task, name))
        said.append(
            f"{task}: its seeds get all random inputs right up to {_listed(lengths)} digits; "
            f"{slow} needed more training"
        )
        checks += [0 < slow < len(lengths), max(lengths) >= 2 * min(lengths)]
    claim = "The Neural GPU depends on its seed"
    return Claim(claim, "no figure", "; ".join(said), Finding.of(*checks))


def _repeated(study: Recorded) -> Claim:
    """It counts where a repeated-digit input fails before any random one does."""
    said, checks = [], []
    for task, name in _counted(study, "neural-gpu"):
        random, repeated = (study.lengths(task, name, kind) for kind in ("random", "repeated"))
        said.append(
            f"{task}, by seed: all repeated digits are right up to {_listed(repeated)} digits, "
            f"and all random inputs up to {_listed(random)}"
        )
        checks += [hard < usual for hard, usual in zip(repeated, random, strict=True)]
    claim = "The Neural GPU fails first on repeated digits"
    return Claim(claim, "no figure", "; ".join(said), Finding.of(*checks))


def _transformers(study: Recorded) -> Claim:
    ratios = [
        median(study.lengths(*pair, share=MOSTLY)) / study.runs(*pair)[0]["digits"]
        for pair in _counted(study, "transformer", "scratchpad")
    ]
    ours = (
        f"the median seed is {MOSTLY:.0%} right up to {min(ratios):.1f}–{max(ratios):.1f}×, "
        "with the digits lined up for it"
    )
    claim = "Transformers reach a few times their training length, and no more"
    return Claim(claim, "2–3×", ours, Finding.of(2 <= max(ratios) <= 3))


def _further(study: Recorded) -> Claim:
    pairs = _counted(study, "neural-gpu", "transformer", "scratchpad")
    lengths = [(median(study.lengths(t, "dfst")), median(study.lengths(t, n))) for t, n in pairs]
    ahead = [ours > theirs for ours, theirs in lengths]
    ours = f"further in {sum(ahead)} of {len(ahead)} comparisons, from traces that they do not get"
    return Claim(
        "A DFST generalises further than both", "thousands of digits", ours, Finding.of(*ahead)
    )


def claims(study: Recorded | None = None) -> list[Claim]:
    study = study or Recorded()
    return [claim(study) for claim in (_samples, _seeds, _repeated, _transformers, _further)]
