"""The theorem for Rocq. Tests that need Rocq are skipped without it, and `make test` says so."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from dfst_lib import AgentTable, DFSTError, get_task, load_model, prove
from dfst_lib.exact import rocq
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.run import Status, TableRun

COMPILER = rocq.find_compiler()
needs_rocq = pytest.mark.skipif(COMPILER is None, reason="Rocq (Coq) is not installed")


def ask_rocq(folder, text):
    (path := Path(folder, "Question.v")).write_text(text)
    return rocq.compile_file(path, COMPILER)


def with_table(folder, certificate, task):
    """Check another certificate in a folder whose general proofs are compiled already."""
    files = rocq.sources(certificate, task)
    for name in ("Table.v", "Invariant.v", "Main.v"):
        Path(folder, name).write_text(files[name])
        printed = rocq.compile_file(Path(folder, name), COMPILER)
    return printed.strip()


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """For each operation, the folder in which the shipped decimal table's theorem was checked."""
    found = {name: tmp_path_factory.mktemp(name) for name in ("add", "mult")}
    for name, folder in found.items():
        assert prove(f"{name}10-exact", rocq=folder).theorem.checked
    return found


@needs_rocq
@pytest.mark.parametrize("family", ["add", "mult"])
def test_the_theorem_has_no_axioms(folders, family):
    question = "Require Import Main. Print Assumptions table_is_right."
    assert ask_rocq(folders[family], question).strip() == "Closed under the global context"


@needs_rocq
@pytest.mark.parametrize("name", ["add2", "add7", "add16", "mult2", "mult3"])
def test_other_bases_have_it_too(folders, name):
    task = get_task(name)
    certificate = prove(task.table, task).certificate
    assert with_table(folders[task.family], certificate, task) == rocq.NO_ASSUMPTIONS


@needs_rocq
@pytest.mark.parametrize("name", ["add10", "mult2"])
def test_rocq_itself_rejects_a_table_with_one_wrong_rule(folders, name):
    table, task = load_model(f"{name}-exact").table, get_task(name)
    certificate = prove(table, task).certificate
    fired = rules_fired(table, cells_of(f"11{task.operator}11"))
    rule = next(rule for rule in fired if rule.write in "12" and rule.write != rule.read)
    rows = [list(row._replace(write="0") if row == rule else row) for row in table.rows]
    with pytest.raises(DFSTError, match=r"Rocq rejected .*Main\.v"):
        with_table(folders[task.family], certificate | {"table": rows}, task)


def random_table(rng, symbols="λ01+"):
    def pick(options):
        return options[rng.integers(len(options))]

    keys = [(state, read) for state in "abc" for read in symbols]
    kept = [key for key in keys if key[1] == "1" or rng.random() < 0.9]
    return AgentTable([(*k, pick(symbols), pick("UDLRS"), pick("abc")) for k in kept], symbols)


@needs_rocq
def test_rocqs_runs_are_ours_on_random_tables(folders):
    rng, steps, endings = np.random.default_rng(0), 12, set()
    lines = [
        "Require Import Grid.",
        "Definition places := map (fun n => Z.of_nat n - 13)%Z (seq 0 30).",
        "Definition cells (g : grid) := flat_map (fun i => flat_map (fun j => match g i j with"
        " Blank => [] | s => [(i, j, s)] end) places) places.",
        "Definition seen o := match o with Running g => (0, cells g) | Halted g => (1, cells g)"
        " | NoRule g => (2, cells g) end.",
    ]
    for _ in range(150):
        table, text = random_table(rng), "".join(rng.choice(list("01+"), 3))
        (run := TableRun(table, text)).advance(steps)
        endings.add(run.status)
        grid, (top, left) = run.grid, run.grid.origin
        cells = "; ".join(
            f"(({y - top})%Z, ({x - left})%Z, {rocq.symbol_term(grid.symbols[grid.cells[y, x]])})"
            for y, x in np.argwhere(grid.cells != grid.blank).tolist()
        )
        start = f"{rocq.table_term(table)} [{'; '.join(map(rocq.symbol_term, text))}]"
        claim = f"seen (run_table {start} {steps}) = ({run.status.value}, [{cells}])"
        lines.append(f"Goal {claim}. vm_compute. reflexivity. Qed.")
    assert endings == set(Status)
    ask_rocq(folders["add"], "\n".join(lines))
    with pytest.raises(DFSTError, match="Unable to unify"):
        ask_rocq(folders["add"], "\n".join(lines).replace("Halted g => (1", "Halted g => (0"))


def test_no_proof_is_left_open():
    sources = [path.read_text(encoding="utf-8") for path in rocq.PROOFS.glob("*.v")]
    assert sources and not re.search(r"\b(Admitted|admit|Axiom|Parameter)\b", "".join(sources))


def test_without_rocq_the_files_are_written_with_advice(dfst, monkeypatch):
    monkeypatch.setattr(rocq, "find_compiler", lambda: None)
    outcome = dfst("prove", "add10-exact", "--rocq", "theorem")
    assert outcome.status == 0 and "was not checked" in outcome.out and "apt install" in outcome.out
    assert "value 10 a + value 10 b" in Path("theorem/Main.v").read_text(encoding="utf-8")
    assert dfst("prove", "add2-exact", "--rocq", "theorem").refused("Table.v", "already exists")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
@pytest.mark.parametrize("command", ["rocq compile", "coqc"])
def test_the_installed_compiler_is_used_and_named(command, monkeypatch, tmp_path):
    program = tmp_path / command.split()[0]
    program.write_text(f'#!/bin/sh\necho "${{0##*/}} $*" >> log\necho "{rocq.NO_ASSUMPTIONS}"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    theorem = prove("add2-exact", rocq="theorem").theorem
    calls = Path("theorem/log").read_text()
    assert theorem.checked and calls.endswith(f"\n{command} Main.v\n")
    subprocess.run(theorem.command, shell=True, cwd="theorem", check=True)
    assert Path("theorem/log").read_text() == 2 * calls


def test_what_has_no_theorem_is_refused(dfst):
    assert dfst("prove", "sort10-exact", "--rocq", "theorem").refused("no Rocq theorem", "sort10")
    assert dfst("prove", "add2-softmax", "--rocq", "theorem").refused("about a table")
    assert not Path("theorem").exists()
