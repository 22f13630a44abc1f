"""What the DFST paper says of its rivals, beside our records. book/claims.md states the rules."""

from itertools import product
from operator import lt
from statistics import median

from dfst_book.baselines.report import Recorded
from dfst_book.claims import Claim, Finding
from dfst_book.page import listed
from dfst_studies.baselines.learners import GATED
from dfst_studies.baselines.scoring import GATE
from dfst_studies.baselines.settings import TASKS

MOSTLY = 0.9  # the accuracy at which a network counts as reaching a length
NEURAL_GPU = "add2", "neural-gpu"  # on mult2, not every seed learns its training length


def _by_seed(lengths: list[int]) -> str:
    return ", ".join(map(str, lengths))


def _counted(study: Recorded, *learners: str) -> list[tuple[str, str]]:
    """The tasks and learners whose every seed learned its training length."""
    return [pair for pair in product(TASKS, learners) if study.worst_learned(*pair) >= GATE]


def _neural_gpu(study: Recorded, *checks: bool) -> Finding:
    """These checks count only if every seed learned its training length."""
    return Finding.of(*checks) if study.worst_learned(*NEURAL_GPU) >= GATE else Finding.NOT_RUN


def _reach(study: Recorded, task: str, learner: str) -> float:
    """How far the median seed is mostly right, as a multiple of its training length."""
    longest = median(study.lengths(task, learner, share=MOSTLY))
    return longest / study.runs(task, learner)[0]["digits"]


def _samples(study: Recorded) -> Claim:
    """Ours trains on shorter inputs than the paper's, of which there are not 200K."""
    runs = [trial["runs"][0] for trial in study.jobs(*NEURAL_GPU, "trial").outcomes]
    ours = listed(
        f"{run['at_training_length']:.0%} right at {run['digits']} bits "
        f"from {run['samples']:,} samples"
        for run in (min(runs, key=lambda run: run["samples"]), runs[0])
    )
    claim = "The Neural GPU needs many samples"
    return Claim(claim, "about 200K", f"our small one on add2: {ours}", Finding.UNTESTABLE)


def _seeds(study: Recorded) -> Claim:
    lengths = study.lengths(*NEURAL_GPU)
    slow = sum("missed" in run for run in study.runs(*NEURAL_GPU))
    ours = (
        f"our small one on add2: {slow} of {len(lengths)} seeds needed more training, and they "
        f"get all random inputs right up to {_by_seed(lengths)} digits"
    )
    finding = _neural_gpu(study, 0 < slow < len(lengths), max(lengths) >= 2 * min(lengths))
    return Claim("The Neural GPU depends on its seed", "no figure", ours, finding)


def _repeated(study: Recorded) -> Claim:
    random, repeated = (study.lengths(*NEURAL_GPU, kind) for kind in ("random", "repeated"))
    ours = (
        f"our small one on add2, by seed: all repeated digits are right up to {_by_seed(repeated)} "
        f"digits, and all random inputs up to {_by_seed(random)}"
    )
    finding = _neural_gpu(study, *map(lt, repeated, random))
    return Claim("The Neural GPU fails first on repeated digits", "no figure", ours, finding)


def _transformers(study: Recorded) -> Claim:
    ratios = [_reach(study, *pair) for pair in _counted(study, "transformer", "scratchpad")]
    ours = (
        f"our small ones, with and without a scratchpad: {MOSTLY:.0%} right up to "
        f"{min(ratios):.1f}–{max(ratios):.1f}×, with the digits lined up for them"
    )
    claim = "Transformers reach a few times their training length, and no more"
    return Claim(claim, "2–3×", ours, Finding.of(*(2 <= ratio <= 3 for ratio in ratios)))


def _further(study: Recorded) -> Claim:
    """Beating a rival that is weaker than the paper's confirms the claim only in part."""
    pairs = _counted(study, *GATED)
    ahead = [median(study.lengths(t, "dfst")) > median(study.lengths(t, n)) for t, n in pairs]
    ratios = [_reach(study, *pair) for pair in pairs]
    ours = (
        f"the fast DFST goes further in {sum(ahead)} of {len(ahead)} comparisons, but it sees "
        f"traces, and our small rivals reach at most {max(ratios):.1f}× their training length"
    )
    finding = Finding.of(*ahead, all(ahead) and min(ratios) >= 2)
    return Claim("A DFST generalises further than both", "thousands of digits", ours, finding)


def claims(study: Recorded | None = None) -> list[Claim]:
    """A verdict on each claim, by default from the published records."""
    study = study or Recorded()
    return [claim(study) for claim in (_samples, _seeds, _repeated, _transformers, _further)]
