"""Turing machines: learn each one of a gallery, and learn one agent that runs them all."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dfst_lib.api.machines import MAX_UNIVERSAL_MOVES
from dfst_lib.errors import DFSTError
from dfst_lib.grid.run import StepLimit, TableRun
from dfst_lib.grid.table import AgentTable
from dfst_lib.learn.generalisation import find_mistake
from dfst_lib.machines.encoding import Encoding
from dfst_lib.machines.machine import Action, Machine, Outcome
from dfst_lib.machines.reading import read_machine
from dfst_lib.storage.run_folder import EXACT, PRETRAINED
from dfst_lib.storage.saved_model import load_model
from dfst_lib.tasks.universal import Universal
from dfst_lib.tasks.user import TableTask, agent_task
from dfst_studies.dfst.runs import Run, RunOutcome, best_validated, train_and_test
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Records
from dfst_studies.harness.shipping import Shipment

STUDY = "machines"
HERE = Path(__file__).parents[1]
#: the copy that a wheel carries, or a checkout's examples
FOLDER = HERE / "gallery" if (HERE / "gallery").is_dir() else HERE.parent / "examples" / "machines"
#: each machine's file; its inputs lie beside it, with the suffix .inputs
GALLERY = {path.stem: path for path in sorted(FOLDER.iterdir()) if path.suffix != ".inputs"}
TEST_STATES = 10 * Universal.train_size
WIDTH = 32  # of the universal network; its expert has more states, but many act alike


class Case(NamedTuple):
    """A machine, an input, and what direct simulation makes of them."""

    machine: Machine
    text: str
    outcome: Outcome


class PatientUniversal(Universal):
    """The universal task, with the step limit of `dfst run --universal`."""

    def step_limit(self, text: str) -> int:
        return MAX_UNIVERSAL_MOVES


def gallery_machine(name: str) -> Machine:
    machine = read_machine(GALLERY[name])
    assert isinstance(machine, Machine)
    return machine


def learn_machine(folder: Path, machine: str, walks: bool, **options: Any) -> RunOutcome:
    """Do as `dfst train --agent` does; or, as a control, learn from the machine's runs alone."""
    task = agent_task(GALLERY[machine], GALLERY[machine].with_suffix(".inputs"))
    return train_and_test(folder, task if walks else TableTask(task.table, task.inputs), **options)


def _random_text(rng: np.random.Generator, symbols: str, length: int) -> str:
    return "".join(rng.choice(list(symbols), length))


def random_cases(count: int, states: int = TEST_STATES) -> Iterator[Case]:
    """Random machines that can reach all their states, and halt after 20 to 1,000 steps."""
    rng = np.random.default_rng([0, 4])
    while count:
        writes, moves, nexts = (rng.integers(n, size=(states, 3)) for n in (3, 3, states))
        if len(np.union1d(nexts, [0])) < states:  # most draws fail here, where it costs little
            continue
        rules: dict[str, dict[str, Action | None]] = {str(state): {} for state in range(states)}
        for at in map(tuple, np.argwhere(rng.random((states, 3)) > 0.02).tolist()):
            action = Action("_01"[writes[at]], "LRS"[moves[at]], str(nexts[at]))
            rules[str(at[0])]["_01"[at[1]]] = action
        machine, text = Machine(rules, "0", "_"), _random_text(rng, "01", 20)
        with suppress(StepLimit):
            if len(machine.states) == states and (outcome := machine.run(text, 1000)).steps >= 20:
                count -= 1
                yield Case(machine, text, outcome)


def gallery_cases() -> Iterator[Case]:
    """Every machine of the gallery, on every input in its file."""
    for name, path in GALLERY.items():
        machine = gallery_machine(name)
        for text in path.with_suffix(".inputs").read_text(encoding="utf-8").split():
            yield Case(machine, text, machine.run(text))


def long_cases(length: int) -> Iterator[Case]:
    """Machines of the gallery on tapes of this length, which is a multiple of 10."""
    rng = np.random.default_rng([0, 5])
    half, deep = _random_text(rng, "ab", length // 2), length // 10
    texts = {n: _random_text(rng, "01", length) for n in ("increment", "three", "sort", "copy")}
    texts["add"] = _random_text(rng, "01", length - 6) + "+11011"
    texts["brackets"] = "(" * deep + "()" * 4 * deep + ")" * deep
    texts["palindrome"] = half + half[::-1]
    for name, text in texts.items():
        machine = gallery_machine(name)
        yield Case(machine, text, machine.run(text))


@cache
def unseen_cases(count: int, length: int) -> dict[str, list[Case]]:
    """The three tests of a universal network. They play no part in choosing one."""
    tests = {"random": random_cases(count), "gallery": gallery_cases(), "long": long_cases(length)}
    return {name: list(cases) for name, cases in tests.items()}


def table_agrees(table: AgentTable, case: Case) -> bool:
    """Whether a universal table, running alone, gives the case's tape, steps and final state."""
    encoding = Encoding(case.machine, case.text)
    most_moves = 10 * len(encoding.drawing) * (case.outcome.steps + 10)
    try:
        run = TableRun(table, encoding.drawing)
        return encoding.finish(run, case.outcome.steps, most_moves) == case.outcome
    except DFSTError:
        return False


def learn_universal(folder: Path, count: int, length: int, **options: Any) -> Mapping[str, object]:
    """Train the universal agent; then give the network and its table programs they never saw."""
    outcome, task = dict(train_and_test(folder, "universal", **options)), PatientUniversal()
    network = load_model(folder).network
    table = load_model(folder / EXACT).table if "exact" in outcome else None
    for name, cases in unseen_cases(count, length).items():
        drawings = (Encoding(case.machine, case.text).drawing for case in cases)
        outcome[name] = {
            "cases": len(cases),
            "steps": sum(case.outcome.steps for case in cases),
            # Compare with the expert step by step: a wrong network left alone might never halt.
            "network": sum(not find_mistake(network, task, [text], 1) for text in drawings),
            "table": sum(table_agrees(table, case) for case in cases) if table else 0,
        }
    return outcome


def _machine_job(machine: str, walks: bool, seed: int) -> Job[Run]:
    run = Run(machine, "fast" if walks else "control", seed)
    config = {"machine": machine, "walks": walks, "seed": seed}
    return Job(STUDY, run.name, learn_machine, config, fields=run)


def _universal_job(recipe: str, seed: int, **config: int) -> Job[Run]:
    options = {"recipe": recipe, "seed": seed, "hidden": WIDTH, "count": 1000, "length": 500}
    run = Run("universal", recipe, seed)
    return Job(STUDY, run.name, learn_universal, options | config, fields=run)


def jobs(profile: str) -> list[Job[Run]]:
    if profile == "quick":
        small = _universal_job("fast", 0, steps=300, samples=30, count=3, length=10)
        return [_machine_job("increment", True, 0), small]
    return [
        *(_universal_job("fast", seed) for seed in range(3)),
        *(_machine_job(machine, True, seed) for seed, machine in product(range(10), GALLERY)),
        *(_machine_job(machine, False, 0) for machine in GALLERY),
    ]


def shipments() -> list[Shipment]:
    """The table of the best validated universal run, among those that were proved."""
    runs = Records.read(STUDY).of(jobs("full"), task="universal")
    best = best_validated(r for r in runs if r["outcome"] and r["outcome"]["verdict"] == "proved")
    return [Shipment(best, best["outcome"]["exact"]["weights"], PRETRAINED / "universal")]
