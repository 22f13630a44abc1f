"""One run of the small transformer, for a notebook."""

from collections.abc import Mapping
from typing import Any

from dfst_book.parameters import read_parameters
from dfst_lib.errors import BadInput
from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.zero.arithmetic import learn, score
from dfst_studies.zero.experiments import restore
from dfst_studies.zero.model import LanguageModel, Transformer
from dfst_studies.zero.problems import PRETRAININGS, Run
from dfst_studies.zero.settings import LONG, SMALL, with_steps
from dfst_studies.zero.ship import shipped

ENGLISH_ONLY = "english-only"  # unfiltered English, and then no arithmetic at all
STEPS = {"quick": SMALL["recipe"]["steps"], "full": LONG["recipe"]["steps"]}
MAX_STEPS = 100_000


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


def train_live(run: Run, steps: int) -> tuple[LanguageModel, dict[str, Any]]:
    """A pretrained run starts from the shipped weights, as the recorded runs did."""
    model = Transformer(run.seed)
    if run.pretraining != "none":
        restore(model, shipped(run.pretraining))
    if not steps:
        return model, score(run, model)
    recipe = Recipe(**with_steps(SMALL, steps)["recipe"])
    return model, learn([run], [model], recipe, SMALL["batch"], rounds=SMALL["rounds"])[0]
