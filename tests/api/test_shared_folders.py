"""Run folders that came from someone else, that two runs want, or that lost part of a file."""

import json
import sys
from pathlib import Path

import pytest

from dfst_lib.storage.run_folder import locked

MARKING_TASK = """
from pathlib import Path
from dfst_lib.tasks import Addition

Path("ran").touch()

class Mine(Addition):
    def __init__(self):
        super().__init__(2)
"""


def edit_config(folder, **changes):
    path = folder / "config.json"
    config = json.loads(path.read_text(encoding="utf-8")) | changes
    path.write_text(json.dumps({key: value for key, value in config.items() if value is not None}))


@pytest.mark.skipif(sys.platform != "linux", reason="the link is Linux's")
@pytest.mark.parametrize("path", ["/proc/self/cwd/mine.py", "mine.py", "{here}/copy/../mine.py"])
def test_a_task_named_by_a_path_that_is_not_resolved_is_never_run(dfst, run_copy, path):
    Path("mine.py").write_text(MARKING_TASK)
    exact = run_copy / "exact"
    edit_config(exact, task=f"{path.format(here=Path.cwd())}:Mine")
    for words in (
        ["solve", "1+1", "--model", exact],
        ["eval", exact],
        ["play", exact, "1+1", "--out", "page.html"],
        ["prove", exact],
    ):
        assert dfst(*words).refused("not a resolved path")
    assert dfst("check", exact).status == 0 and not Path("ran").exists()


def test_a_file_is_named_before_it_is_run_and_is_not_run_without_need(dfst, run_copy):
    (path := Path("mine.py").resolve()).write_text(MARKING_TASK)
    edit_config(run_copy, task=f"{path}:Mine")
    assert dfst("solve", "1+1", "--model", run_copy, "--task", "add2").out == "10\n"
    assert dfst("crystallize", run_copy, "--out", "table").status == 0
    assert not Path("ran").exists()
    assert f"running {path}" in dfst("solve", "1+1", "--model", run_copy).err
    assert Path("ran").exists()


def test_a_folder_in_use_is_refused_and_left_alone(dfst, run_copy):
    with locked(Path("two")), locked(run_copy):
        assert dfst("train", "add2", "--out", "two", "--steps", 10).refused("another run")
        assert dfst("train", "--out", run_copy, "--resume").refused("another run")
    assert not Path("two/config.json").exists()


@pytest.mark.parametrize("count", [20, None], ids=["with a count", "as released"])
def test_resume_notices_that_the_traces_were_cut_short(dfst, run_copy, count):
    edit_config(run_copy, trace_count=count)
    lines = (path := run_copy / "traces.jsonl").read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:-3]))
    assert dfst("train", "--out", run_copy, "--resume").refused("cut short", "17 of the 20")
