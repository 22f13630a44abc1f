"""A record says truly which code made it, and how long that took."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from dfst_lib import BadInput
from dfst_studies.harness import clock, provenance, sweep
from dfst_studies.harness.job import Job

#: Records that have not changed since this release may name a commit that was later rewritten.
RELEASE = "2d29d7c"


def git(folder, *words):
    return subprocess.check_output(["git", "-C", folder, *words], text=True).split()


def test_each_new_record_names_a_clean_ancestor_of_this_commit(root):
    if subprocess.run(["git", "-C", root, "cat-file", "-e", RELEASE]).returncode:
        pytest.skip("this copy has no git history")
    history = {commit[:12] for commit in git(root, "rev-list", "HEAD")}
    records = "results/*.json"
    names = git(root, "diff", "--name-only", "--no-renames", "--diff-filter=AM", RELEASE, records)
    names += git(root, "ls-files", "--others", "--exclude-standard", records)
    commits = {name: json.loads((root / name).read_bytes())["commit"] for name in names}
    assert commits and {name: c for name, c in commits.items() if c not in history} == {}


@pytest.fixture
def checkout(monkeypatch, tmp_path):
    """A repository with one commit, which the harness takes for its own."""
    Path("dfst_studies").mkdir()
    Path("dfst_studies/study.py").write_text("rate = 1")
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", ".")
    git(tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", ".")
    monkeypatch.setattr(provenance, "CHECKOUT", tmp_path)
    monkeypatch.setattr(sweep, "PUBLISHED", tmp_path / "results")
    return git(tmp_path, "rev-parse", "HEAD")[0][:12]


def commits(name, results):
    job = Job("study", name, lambda folder: {"n": 1}, {})
    return [record["commit"] for record in sweep.sweep([job], Path(results), Path("scratch"))]


@pytest.mark.parametrize("changed", ["dfst_studies/study.py", "dfst_studies/new.py"])
def test_only_committed_code_writes_published_records(checkout, changed):
    assert commits("first", "results") == commits("second", "results") == [checkout]
    Path(changed).write_text("rate = 2")
    with pytest.raises(BadInput, match="commit them"):
        commits("third", "results")
    assert commits("first", "results") == []  # nothing is left to run, so nothing is refused
    assert commits("third", "elsewhere") == [f"{checkout}+changes"]


def test_a_resumed_job_counts_the_time_before_its_interruption(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: now[0])

    def work(folder):
        resumed = folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        now[0] += 5 if resumed else 60
        if not resumed:
            raise KeyboardInterrupt
        return {}

    job = Job("study", "long", work, {})
    with pytest.raises(KeyboardInterrupt):
        sweep.run_job(job, Path("scratch"))
    assert sweep.run_job(job, Path("scratch"))[1]["cpu_seconds"] == 65


def test_the_time_is_saved_while_a_job_runs_in_case_it_is_killed(monkeypatch, tmp_path):
    monkeypatch.setattr(clock, "SAVE_SECONDS", 0.01)
    with clock.timed(tmp_path):
        for _ in range(6000):
            if (tmp_path / ".seconds.json").exists():
                break
            time.sleep(0.01)
        assert json.loads((tmp_path / ".seconds.json").read_text())["wall_seconds"] > 0
    assert not list(tmp_path.iterdir())
