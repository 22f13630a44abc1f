import json
import subprocess
import sys
import time
from pathlib import Path
from threading import Thread

import pytest
from distributed import Client
from filelock import FileLock

from dfst_lib import BadInput
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Records
from dfst_studies.harness.sweep import sweep


@pytest.fixture
def jobs(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(here := str(Path(__file__).parent))
    monkeypatch.setenv("PYTHONPATH", here)
    from sweep_jobs import square

    def make(*seeds, **config):
        config["log"] = str(tmp_path / "log")
        return [Job("squares", f"seed{n}", square, {"seed": n, **config}) for n in seeds]

    return make


def started():
    return (
        [line.split() for line in Path("log").read_text().splitlines()]
        if Path("log").exists()
        else []
    )


def run(jobs, **options):
    return sweep(jobs, Path("results"), Path("scratch"), **options)


def statuses():
    return {record["seed"]: record["status"] for record in Records.read("squares", "results")}


def test_an_abandoned_sweep_goes_on_where_it_stopped(jobs):
    record = next(run(jobs(1, 2, 3)))
    assert {"config", "seed", "commit", "versions", "hardware", "cpu_seconds", "outcome"} < set(
        record
    )
    assert [record["outcome"]["square"] for record in run(jobs(1, 2, 3))] == [4, 9]
    assert not list(run(jobs(1, 2, 3)))
    with pytest.raises(BadInput, match="other settings"):  # a finished record is never replaced
        next(run(jobs(1, pause=0.001)))


def test_failed_jobs_are_recorded_and_lose_no_other(jobs):
    list(run(jobs(1, -1, -2, 2, 3), workers=2))
    assert statuses() == {-2: "failed", -1: "failed", 1: "done", 2: "done", 3: "done"}
    assert "a negative seed" in Records.read("squares", "results").get(*jobs(-1))["error"]
    assert [record["seed"] for record in run(jobs(1, -1))] == [-1]  # a failure is tried again


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("timed out")


def test_a_killed_command_keeps_its_records_and_finishes_the_rest(dfst):
    process = subprocess.Popen([sys.executable, "-m", "dfst_lib", "reproduce", "exactness"])
    wait_for((first := Path("runs/quick/exactness/add2-fast-seed0.json")).exists)
    process.kill()
    assert process.wait() != 0
    kept = first.read_bytes()
    assert dfst("reproduce", "exactness").out == "2 of 2 jobs are done\n"
    assert first.read_bytes() == kept


@pytest.fixture
def cluster(jobs):
    """A real scheduler and two workers on loopback, each worker in a folder of its own."""
    dask, local = (
        [sys.executable, "-m", "dask"],
        ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"],
    )
    processes = [
        subprocess.Popen([*dask, "scheduler", *local, "--port", "0", "--scheduler-file", "s.json"])
    ]
    try:
        wait_for(lambda: Path("s.json").exists() and Path("s.json").read_text().endswith("}"))
        address = json.loads(Path("s.json").read_text())["address"]
        for name in ("one", "two"):
            Path(name).mkdir()
            command = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
            processes.append(subprocess.Popen(command, cwd=name))
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_dask_cluster_that_loses_a_worker(jobs, cluster, dfst):
    address, (victim, _) = cluster

    def kill_mid_job():
        wait_for(lambda: str(victim.pid) in [pid for _, pid in started()])
        victim.kill()

    (killer := Thread(target=kill_mid_job)).start()
    list(run(jobs(*range(8), pause=1.0), scheduler=address))
    killer.join()
    assert statuses() == dict.fromkeys(range(8), "done") and len(started()) > 8
    assert (
        Path("two/scratch").exists()
        and not Path("scratch").exists()
        and not Path("two/results").exists()
    )
    assert dfst("reproduce", "exactness", "--scheduler", address).out == "2 of 2 jobs are done\n"
    assert Records.read("exactness", "runs/quick").outcomes[0]["verdict"] == "proved"


@pytest.mark.parametrize("study", ["results", "ablation", "speed", "own"])
def test_each_study_has_a_quick_profile_that_runs(dfst, study):
    assert dfst("reproduce", study).status == 0
    assert all(record["outcome"] for record in Records.read(study, "runs/quick"))


def test_a_job_that_another_sweep_holds_is_left_to_it(jobs):
    Path("results/squares").mkdir(parents=True)
    with FileLock("results/squares/.seed2.json.lock"), pytest.raises(BadInput, match="on 'seed2'"):
        list(run(jobs(1, 2, 3)))
    assert statuses() == {1: "done", 3: "done"}
    assert [record["seed"] for record in run(jobs(1, 2, 3))] == [2]
