"""The chapter's live comparison."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from dfst_lib.errors import BadInput
from dfst_lib.kernels.threads import one_fast_thread
from dfst_studies.baselines.learners import settings_of
from dfst_studies.baselines.scoring import LENGTHS
from dfst_studies.baselines.settings import PAPER, QUICK
from dfst_studies.baselines.study import STUDY, Measured, chosen_settings, measure
from dfst_studies.harness.records import Records

TASK = "add2"


def race(
    learners: str, profile: str = "quick", seed: int = 0, eval_digits: int = 40
) -> dict[str, Measured]:
    """Train and test some learners on binary addition. `learners` has commas or spaces between."""
    if not isinstance(learners, str) or not (names := learners.replace(",", " ").split()):
        raise BadInput(f"learners must be names such as 'dfst, gru', not {learners!r}")
    if not LENGTHS[0] <= eval_digits <= LENGTHS[-1]:
        raise BadInput(f"eval_digits must be from {LENGTHS[0]} to {LENGTHS[-1]}, not {eval_digits}")
    tuned = chosen_settings(Records.read(STUDY))
    presets = {"quick": QUICK, "full": tuned, "paper": tuned | PAPER}[profile]
    chosen = {name: settings_of(name, **presets.get((TASK, name), {})) for name in names}
    run = partial(measure, doublings=0) if profile == "quick" else measure
    with TemporaryDirectory() as folder, one_fast_thread():
        return {
            name: run(Path(folder, name), TASK, name, seed, eval_digits, settings)
            for name, settings in chosen.items()
        }
