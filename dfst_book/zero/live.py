"""The chapter's live run of the 4-layer model."""

from collections.abc import Mapping

from dfst_book.parameters import read_parameters
from dfst_lib.errors import BadInput
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.zero.data import PRETRAININGS, Run
from dfst_studies.zero.jobs import MODEL_FILE, adjusted
from dfst_studies.zero.model import Transformer
from dfst_studies.zero.study import SMALL, shipped
from dfst_studies.zero.train import Scores, learn, score

ENGLISH_ONLY = "english-only"  # unfiltered English, and then no arithmetic at all
STEPS, MAX_STEPS = {"quick": SMALL["recipe"]["steps"], "full": 900}, 100_000


def read_run(namespace: Mapping[str, object]) -> tuple[Run, int]:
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


def train_live(run: Run, steps: int) -> tuple[Transformer, Scores]:
    """Train and score the model. Pretraining is loaded from the shipped weights."""
    kind = run.pretraining
    model = Transformer(run.seed) if kind == "none" else MODEL_FILE.load(shipped(kind))
    if not steps:
        return model, score(run, model)
    recipe = Recipe(**adjusted(SMALL, steps)["recipe"])
    return model, learn(run, model, recipe, batch=SMALL["batch"], rounds=SMALL["rounds"])
