"""The chapter's live comparison."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dfst_lib.errors import BadInput
from dfst_lib.learn.rounds import one_fast_thread
from dfst_studies.baselines.learners import settings_of
from dfst_studies.baselines.scoring import LENGTHS
from dfst_studies.baselines.settings import CHOSEN, PAPER, QUICK
from dfst_studies.baselines.study import measure

TASK = "add2"


def compare(
    learners: str, profile: str = "quick", seed: int = 0, eval_digits: int = 40
) -> dict[str, dict[str, Any]]:
    """Train and test some learners on binary addition. `learners` has commas or spaces between."""
    if not isinstance(learners, str) or not (names := learners.replace(",", " ").split()):
        raise BadInput(f"learners must be names such as 'dfst, gru', not {learners!r}")
    if not LENGTHS[0] <= eval_digits <= LENGTHS[-1]:
        raise BadInput(f"eval_digits must be from {LENGTHS[0]} to {LENGTHS[-1]}, not {eval_digits}")
    presets = {"quick": QUICK, "full": CHOSEN, "paper": CHOSEN | PAPER}[profile]
    chosen = {name: settings_of(name, **presets.get((TASK, name), {})) for name in names}
    short: dict[str, Any] = {"doublings": 0} if profile == "quick" else {}
    with TemporaryDirectory() as folder, one_fast_thread():
        return {
            name: measure(Path(folder, name), TASK, name, seed, eval_digits, settings, **short)
            for name, settings in chosen.items()
        }
