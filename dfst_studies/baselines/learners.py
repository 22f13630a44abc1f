"""The list of learners, and `learn`, which trains any of them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from dfst_lib.errors import BadInput, DFSTError, excerpt
from dfst_lib.learn.accuracy import judge_by_steps
from dfst_lib.storage.run_folder import EXACT
from dfst_lib.storage.saved_model import load_model
from dfst_lib.tasks import get_task
from dfst_lib.tasks.arithmetic import Arithmetic
from dfst_studies.baselines import automata, controllers, neural_gpu, transformer
from dfst_studies.baselines.scoring import Learned, table_judge
from dfst_studies.dfst.runs import train_and_test
from dfst_studies.harness.job import Config
from dfst_studies.neural.storage import shared_stage


@dataclass(frozen=True)
class DFSTSettings:
    crystallise: bool = False
    recipe: str = "fast"
    steps: int | None = None  #: by default, the recipe's


class Learner(NamedTuple):
    label: str
    settings: type
    fixed: Config  #: the settings that make it this learner


LEARNERS = {
    "dfst": Learner("DFST", DFSTSettings, {}),
    "crystal": Learner("DFST, crystallised", DFSTSettings, {"crystallise": True}),
    "neural-gpu": Learner("Neural GPU", neural_gpu.Settings, {}),
    "transformer": Learner("Transformer", transformer.Settings, {}),
    "scratchpad": Learner("Scratchpad", transformer.Settings, {"scratchpad": True}),
    "rnn": Learner("RNN", controllers.Settings, {"cell": "rnn"}),
    "gru": Learner("GRU", controllers.Settings, {"cell": "gru"}),
    "softmax": Learner("Softmax DFST", controllers.Settings, {"cell": "softmax"}),
    "rpni": Learner("RPNI", automata.Settings, {"evidence": "none", "order": "shortest"}),
    "edsm": Learner("EDSM", automata.Settings, {}),
    "two-pass": Learner("EDSM, two passes", automata.Settings, {"tidy": True}),
}
#: The learners that see no traces. Their mistakes on long inputs count only if they pass the
#: `GATE` at their training length. They alone can use a GPU.
GATED = ("neural-gpu", "transformer", "scratchpad")
NETWORKS = (*GATED, "rnn", "gru", "softmax")


def settings_of(learner: str, **changes: object) -> Config:
    """All of a learner's settings: its defaults, with these changes."""
    if learner not in LEARNERS:
        raise BadInput(f"unknown learner {excerpt(learner)}; choose from {', '.join(LEARNERS)}")
    _, kind, fixed = LEARNERS[learner]
    if unknown := set(changes) - set(known := asdict(kind())):
        raise BadInput(f"{learner} has no setting {min(unknown)!r}; it has {', '.join(known)}")
    return asdict(kind(**{**fixed, **changes}))


def _learn_dfst(task: Arithmetic, chosen: DFSTSettings, seed: int, folder: Path) -> Learned:
    """A DFST or the table crystallised from it. The two learners share one training run."""
    config: dict[str, Any] = {"task": task.name, "seed": seed, "eval_digits": 1}
    config |= {"recipe": chosen.recipe, "steps": chosen.steps}
    stage, run = shared_stage(
        folder, "dfst", config, lambda stage: train_and_test(stage / "run", **config)
    )
    seconds, seen = run["seconds"]["training"], (run["traces"], task.train_size)
    if not chosen.crystallise:
        judge = judge_by_steps(load_model(stage / "run").network, task, jobs=1)
        return Learned(judge, *seen, run["parameters"], seconds, run["losses"][3::4])
    if not (table := "exact" in run and load_model(stage / "run" / EXACT).table):
        raise DFSTError("the network gave no table")
    seconds += run["seconds"]["exact"]
    return Learned(table_judge(table, task), *seen, len(table.rules), seconds, table=table)


def learn(
    folder: Path, task: str, learner: str, seed: int = 0, device: str = "cpu", **changes: Any
) -> Learned:
    """Train one of `LEARNERS` on an arithmetic task. `folder` is for checkpoints."""
    settings = settings_of(learner, **changes)
    if not isinstance(problem := get_task(task), Arithmetic) or problem.family == "sub":
        raise BadInput(f"the baselines add or multiply, so they cannot learn {excerpt(task)}")
    if device != "cpu" and learner not in GATED:
        raise BadInput(f"{learner} trains on the CPU only; {', '.join(GATED)} can use a GPU")
    checkpoint = folder / f"seed{seed}.safetensors"
    match chosen := LEARNERS[learner].settings(**settings):
        case neural_gpu.Settings():
            return neural_gpu.learn(problem, chosen, seed, device, checkpoint)
        case transformer.Settings():
            return transformer.learn(problem, chosen, seed, device, checkpoint)
        case controllers.Settings():
            return controllers.learn(problem, chosen, seed, checkpoint.with_suffix(""))
        case automata.Settings():
            return automata.learn(problem, chosen, seed)
    return _learn_dfst(problem, chosen, seed, folder)
