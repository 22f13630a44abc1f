"""Run folders: resuming, refusing to overwrite, and opening damaged ones."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import safetensors.torch
import torch

import dfst_lib
from dfst_lib import DFSTWarning, load_model, train
from dfst_lib.api import fitting

SHORT = {"steps": 1500, "eval_digits": 5, "prove": False}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def weights(folder):
    return Path(folder, "model.safetensors").read_bytes()


def test_the_folder_is_as_documented(add2_run):
    folder = add2_run.folder
    tensors = safetensors.torch.load_file(folder / "model.safetensors")
    shapes = {"A": (4, 12, 12), "B": (4, 4, 12), "C": (4, 5, 12), "h0": (12,)}
    assert {name: tuple(tensor.shape) for name, tensor in tensors.items()} == shapes
    config = json.loads((folder / "config.json").read_text())
    assert (config["format_version"], config["task"], config["symbols"]) == (
        1,
        "add2",
        list("λ+01"),
    )
    for trace in dfst_lib.read_traces(folder / "traces.jsonl"):  # by the documented equations alone
        h = tensors["h0"]
        for read, write, move in zip(*trace, strict=True):
            A, B, C = (tensors[name][config["symbols"].index(read)] for name in "ABC")
            assert (config["symbols"][(B @ h).argmax()], "UDLRS"[(C @ h).argmax()]) == (write, move)
            h = A @ h
    assert {"table.csv", "certificate.json", "traces.jsonl"} < {
        p.name for p in (folder / "exact").iterdir()
    }


def heed_ctrl_c():
    """A shell's background job ignores it, and so would every process that the job starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_killed_run_opens_and_resumes_to_the_same_weights(how, dfst):
    options = ["--steps", "40000", "--seed", "3", "--eval-digits", "5", "--no-prove"]
    command = [sys.executable, "-m", "dfst_lib", "train", "add2", "--out", "killed", *options]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)
    while not Path("killed/checkpoint.safetensors").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(getattr(signal, how))
    assert "Traceback" not in process.communicate()[1] and process.returncode != 0
    with pytest.warns(DFSTWarning, match="unfinished"):
        assert load_model("killed").network.hidden == 12
    assert dfst("train", "add2", "--out", "killed", "--resume", "--seed", 4).refused(
        "seed 3, not 4"
    )
    assert dfst("train", "add3", "--out", "killed", "--resume").refused("started on add2")
    assert dfst("train", "--out", "killed", "--resume", "--no-prove").status == 0
    assert dfst("train", "add2", "--out", "whole", *options).status == 0
    assert weights("killed") == weights("whole")


def test_a_further_cycle_runs_only_while_validation_fails():
    once = train("add2", "once", **SHORT)
    assert train("add2", "met", cycles=3, goal=1, **SHORT).steps == once.steps == 1500
    assert weights("met") == weights("once")
    thrice = train("add2", "unmet", cycles=3, goal=3000, **SHORT | {"steps": 205})
    assert thrice.steps == 615 and "615 steps" in str(thrice)
    with pytest.raises(dfst_lib.BadInput, match="cycles need a task"):
        train(traces="once/traces.jsonl", cycles=2, hidden=12)


@pytest.mark.parametrize("fatal", [19, 20, 25])  # around the end of the first cycle
def test_cycles_resume_to_the_same_weights(fatal, monkeypatch):
    options, write = SHORT | {"steps": 200, "cycles": 2}, fitting.write_checkpoint
    train("add2", "whole", **options)

    def write_and_stop(folder, snapshot, progress):
        write(folder, snapshot, progress)
        if snapshot.step == 10 * fatal:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(fitting, "write_checkpoint", write_and_stop)
    with pytest.raises(KeyboardInterrupt):
        train("add2", "stopped", **options)
    assert train("add2", "stopped", resume=True, **options).steps == 400
    assert weights("stopped") == weights("whole")


@pytest.mark.filterwarnings("ignore:.*certificate.json was not written")
def test_a_full_disk_at_any_write_loses_nothing(monkeypatch):
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 10**12)
    options, writes = SHORT | {"prove": True, "steps": 2500, "sampler": "random", "samples": 40}, []
    monkeypatch.setattr(os, "fsync", writes.append)
    assert train("add2", "whole", **options).verdict.verdict == "proved"
    for fatal in range(len(writes)):
        countdown = iter(range(fatal, -1, -1))

        def fsync(_, countdown=countdown):
            if next(countdown, None) == 0:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match=r"No space|lacks its certificate"):
            train("add2", folder := Path(f"run{fatal}"), **options)
        assert not list(folder.rglob("*.tmp"))
        assert train("add2", folder, resume=True, **options).verdict.verdict == "proved"
        assert weights(folder) == weights("whole") and weights(folder / "exact") == weights(
            "whole/exact"
        )


def test_without_a_name_each_run_gets_a_fresh_folder():
    first, second = (train("add2", **SHORT).folder for _ in range(2))
    assert first != second and first.parent == Path("runs") and weights(first) == weights(second)


def test_nothing_is_overwritten(dfst, run_copy):
    before = contents(run_copy)
    assert dfst("train", "add2", "--out", run_copy).refused("already holds a run")
    assert dfst("crystallize", run_copy, "--out", run_copy / "exact").refused("already holds a run")
    assert dfst("traces", "add2", "--out", run_copy / "traces.jsonl").refused("already exists")
    assert dfst("train", "add2", "--out", run_copy / "config.json").refused("a file is in the way")
    assert dfst("prove", run_copy / "exact", "--certificate", run_copy / "config.json").refused(
        "exists"
    )
    assert contents(run_copy) == before
    Path("mine").mkdir()
    Path("mine/traces.jsonl").write_text("my own")
    assert dfst("train", "add2", "--out", "mine", "--resume").refused("already holds")
    assert Path("mine/traces.jsonl").read_text() == "my own"


def edit_config(**changes):
    def damage(folder):
        path = folder / "config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return damage


def edit_weights(**changes):
    def damage(folder):
        tensors = safetensors.torch.load(weights(folder)) | changes
        safetensors.torch.save_file(tensors, folder / "model.safetensors")

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "model.safetensors").write_bytes(weights(f)[:-9]), "cut off"),
        (lambda f: (f / "model.safetensors").write_bytes(b""), "cut off"),
        (lambda f: (f / "model.safetensors").unlink(), "missing"),
        (
            lambda f: (f / "model.safetensors").write_bytes(weights(load_model("mult2").folder)),
            "does not match",
        ),
        (lambda f: (f / "config.json").write_text('{"format_ver'), "cut off"),
        (lambda f: (f / "config.json").write_text("[]"), "JSON object"),
        (edit_config(format_version=3), "format_version 3"),
        (edit_config(task="add10"), "does not match"),
        (edit_config(task=7), '"task"'),
        (edit_config(task="task.py:Mine"), "--task"),
        (edit_config(symbols=None), '"symbols"'),
        (edit_config(symbols=list("λ+00")), "distinct"),
        (edit_config(symbols=list("λ+012")), "does not match"),
        (edit_weights(h0=torch.full([12], torch.nan)), "not finite"),
        (edit_weights(h0=torch.zeros(12).double()), "float32"),
        (edit_weights(D=torch.zeros(1)), "should hold"),
    ],
)
def test_a_damaged_folder_gets_one_clear_line(dfst, run_copy, damage, message):
    damage(run_copy)
    assert dfst("solve", "1+1", "--model", run_copy).refused(message)
    assert dfst("eval", run_copy).refused(message)


def test_any_symbol_order_opens(dfst, run_copy):
    tensors, order = safetensors.torch.load(weights(run_copy)), [2, 3, 1, 0]
    edit_weights(
        A=tensors["A"][order], B=tensors["B"][order][:, order].contiguous(), C=tensors["C"][order]
    )(run_copy)
    (run_copy / "config.json").write_text(
        '{"format_version": 1, "task": "add2", "symbols": ["0", "1", "+", "_"]}'
    )
    assert dfst("solve", "111+1", "--model", run_copy).out == "1000\n"
    assert dfst_lib.evaluate(run_copy, 8).robust == 8
    assert dfst_lib.prove(dfst_lib.crystallize(run_copy)).verdict == "proved"


def test_divergence_is_said_aloud(dfst):
    rescued = dfst("train", "add2", "--steps", 1000, "--rate", 0.5, "--no-prove")
    assert rescued.status == 0 and "warning: training diverged" in rescued.err
    stopped = dfst("train", "add2", "--steps", 1000, "--rate", 1000)
    assert stopped.status == 1 and "error: training diverged" in stopped.err
