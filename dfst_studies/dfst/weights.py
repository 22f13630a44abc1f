"""Proofs of trained weights: how often a softmax DFST is proved, and attempts to fool the proof."""

import copy
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from dfst_lib.api.checking import check
from dfst_lib.exact import network_checker
from dfst_lib.exact.checker import Certificate
from dfst_lib.exact.prove_network import prove_network, regions_close
from dfst_lib.files import read_json
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.table import MOVES
from dfst_lib.kernels.softmax_stepping import SoftmaxRun
from dfst_lib.learn.generalisation import find_mistake
from dfst_lib.model.softmax import SoftmaxDFST
from dfst_lib.storage.run_folder import CERTIFICATE, PRETRAINED
from dfst_lib.storage.saved_model import load_model
from dfst_lib.tasks import Task, get_task
from dfst_studies.dfst.runs import Run, RunOutcome, job_for, train_and_test
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.harness.shipping import Shipment

STUDY = "weights"
#: How many seeds each task gets: on real runs alone ("softmax"), and with walks too.
SEEDS = {
    "softmax": {"add2": 10, "add10": 10, "mult2": 10},
    "walks": {"add2": 10, "add10": 10, "mult2": 10, "mult10": 3},
}
#: The size of the inputs on which perturbed networks are run, and real states are inspected.
TEST_SIZES = {"add2": 150, "add10": 100, "mult2": 30, "mult10": 20}
NOISES = (1e-4, 1e-3, 1e-2, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 1.0)
LEAKS = (1e-2, 3e-3, 1e-3, 3e-4)  # float32 cannot hold a much slower one


def perturbed(network: SoftmaxDFST, noise: float, seed: int) -> SoftmaxDFST:
    """A copy with normal noise of this size added to each weight."""
    result, generator = copy.deepcopy(network), torch.Generator().manual_seed(seed)
    for weights in result.parameters():
        weights.data += noise * torch.randn(weights.shape, generator=generator)
    return result


def leaky(task: Task, leak: float) -> SoftmaxDFST:
    """The expert as a sharp softmax DFST, whose first state creeps away while it reads digits.

    That state has a spare unit, which gives a wrong move once its share p passes 0.6. The next
    share is sigmoid(8p + b). For one b that curve touches the diagonal, and p stops there. A
    slightly larger b opens a gap, through which p takes about 1 / `leak` steps to pass.
    """
    table, sharp = task.table, 30.0
    symbols, unit = table.symbols, {state: index for index, state in enumerate(table.states)}
    spare = len(unit)
    A = torch.full((len(symbols), spare + 1, spare + 1), -sharp)
    head = torch.zeros(len(symbols), spare + 1, len(symbols) + len(MOVES))
    for state, read, write, move, after in table.rows:
        for source in [unit[state], spare] if state == table.start else [unit[state]]:
            A[symbols.index(read), unit[after], source] = 0
            head[symbols.index(read), source, symbols.index(write)] = 1
            head[symbols.index(read), source, len(symbols) + MOVES.index(move)] = 1
        if leak and state == after == table.start:
            touch = (1 - 0.5**0.5) / 2
            lead = np.log(touch / (1 - touch)) - 8 * touch + 28 * leak**2
            A[symbols.index(read), spare, [0, spare]] = torch.tensor([lead, lead + 8]).float()
            head[symbols.index(read), spare, len(symbols) + MOVES.index("S")] = 5 / 3
    network = SoftmaxDFST(symbols, spare + 1)
    network.load_state_dict({"A": A.flatten(0, 1) / network.GAIN, "head": head / network.GAIN})
    return network


def steps_outside(
    network: SoftmaxDFST, task: Task, certificate: Certificate, inputs: Iterable[str]
) -> tuple[int, int]:
    """Count the steps run, and those at which the state lies outside its certified regions."""
    floors = defaultdict(list)
    for state, _, pairs in certificate["regions"]:
        floors[state].append(floor := np.zeros(network.hidden))
        for unit, share in pairs:
            floor[unit] = share / network_checker.ONE
    stacked, steps, outside = {state: np.array(rows) for state, rows in floors.items()}, 0, 0
    for text in inputs:
        run = SoftmaxRun(network, text)
        for rule in rules_fired(task.table, cells_of(text)):
            shares = run.state / run.state.sum(dtype=np.float64)
            steps, outside = steps + 1, outside + (not (stacked[rule.state] <= shares).all(1).any())
            run.advance(1)
    return steps, outside


def _test_inputs(task: Task, size: int, count: int) -> list[str]:
    rng, hard = np.random.default_rng([0, 6]), list(task.hard_inputs(size))
    short = [task.sample_up_to(rng, 4) for _ in range(50 * count)]
    return [
        *short,
        *hard[:: len(hard) // count + 1],
        *(task.sample(rng, size) for _ in range(count)),
    ]


def train_and_check(folder: Path, task: str, **options: Any) -> RunOutcome:
    """Train until the weights are proved, then time the check of their certificate."""
    outcome = train_and_test(folder, task, controller="softmax", **options)
    if outcome["verdict"] == "proved":
        started = time.process_time()
        network_checker.exp_ceilings.cache_clear()
        check(folder)
        outcome["seconds"]["check"] = round(time.process_time() - started, 2)
    return outcome


def perturb_shipped(_: Path, task: str, size: int, copies: int, seed: int) -> Outcome:
    """For each size of noise, count the copies by whether they are proved and seen to fail."""
    saved, chosen = load_model(f"{task}-softmax"), get_task(task)
    network, inputs = saved.network, _test_inputs(chosen, size, 4)
    assert isinstance(network, SoftmaxDFST)
    rows = []
    for index, noise in enumerate(NOISES):
        counts = Counter[str]()
        for number in range(copies):
            noisy = perturbed(network, noise, (seed * len(NOISES) + index) * copies + number)
            fails = find_mistake(noisy, chosen, inputs, 1) is not None
            proved = regions_close(noisy, chosen) and prove_network(noisy, chosen).certificate
            counts[f"{'proved' if proved else 'unproved'}, {'fails' if fails else 'passes'}"] += 1
        rows.append({"noise": noise, **counts})
    certificate = cast(Certificate, read_json(saved.folder / CERTIFICATE))
    steps, outside = steps_outside(network, chosen, certificate, inputs)
    return {"record": saved.config["record"], "noises": rows, "steps": steps, "outside": outside}


def leak_slowly(_: Path, task: str, seed: int) -> Outcome:
    """For each leak: the step at which the network errs on a long operand, and its verdict."""
    chosen, rows = get_task(task), []
    for leak in (*LEAKS, 0):
        network = leaky(chosen, leak)
        text = "1" * round(3 / (leak or LEAKS[-1])) + f"{getattr(chosen, 'operator', '')}1"
        moves = SoftmaxRun(network, text).record(len(text) - 2).move
        wrong = next((step + 1 for step, move in enumerate(moves) if move != "R"), None)
        rows.append(
            {"leak": leak, "fails_at": wrong, "verdict": prove_network(network, chosen).verdict}
        )
    return {"leaks": rows}


def _training_jobs() -> Iterator[Job[Run]]:
    for label, counts in SEEDS.items():
        more = {"every_walk": True} if label == "walks" else {}
        for task, seed in ((name, n) for name in counts for n in range(counts[name])):
            yield job_for(STUDY, Run(task, label, seed), train_and_check, eval_digits=10, **more)


def jobs(profile: str) -> list[Job[Run]]:
    def noisy(task: str, size: int, copies: int) -> Job[Run]:
        run = Run(task, "perturbed")
        return job_for(STUDY, run, perturb_shipped, size=size, copies=copies, seed=0)

    if profile == "quick":
        return [next(_training_jobs()), noisy("add2", 10, 1)]
    return [
        *_training_jobs(),
        *(noisy(task, size, 3 if task == "mult10" else 10) for task, size in TEST_SIZES.items()),
        *(job_for(STUDY, Run(task, "leaky"), leak_slowly, seed=0) for task in ("add2", "add10")),
    ]


def shipments() -> Iterator[Shipment]:
    """For each task, the first seed that was proved: from real runs alone, if there is one."""
    for task in TEST_SIZES:
        records = Records.read(STUDY).of(_training_jobs(), task=task)
        record = next(r for r in records if r["outcome"] and r["outcome"]["verdict"] == "proved")
        yield Shipment(record, record["outcome"]["weights"], PRETRAINED / f"{task}-softmax")
