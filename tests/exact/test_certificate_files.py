"""A certificate is valid only while what was proved is unchanged."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from dfst_lib import get_task, write_table

NAMES = ["t.csv", "t.tsv", "t.CSV", "t.txt", "t.csv.gz", "t", "in [a].folder/t.v2.csv"]


def save(name, broken=False):
    write_table(get_task("add2").table, name)
    text = Path(name).read_bytes().replace(b"start,0,0" * broken, b"start,0,1" * broken)
    Path(name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)


def proved(dfst, *words):
    return Path(json.loads(dfst("prove", *words, "--task", "add2", "--json").out)["certificate"])


def is_stale(outcome, name):
    return outcome.status == 1 and "is not the one in" in outcome.err and name in outcome.err


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", ["beside", "elsewhere", "without a source"])
def test_a_table_that_has_changed_is_noticed(dfst, name, kind):
    save(name)
    path = proved(dfst, name, *["--certificate", "proofs/p.json"] * (kind == "elsewhere"))
    if kind == "without a source":
        content = json.loads(path.read_text("utf-8"))
        path.write_text(json.dumps({key: content[key] for key in content if key != "source"}))
    assert dfst("check", path).out.endswith("triples checked\n")
    save(name, broken=True)
    assert is_stale(dfst("check", path), Path(name).name)
    Path(name).unlink()
    assert "could not be compared with what was proved" in dfst("check", path).out


def test_the_source_decides_between_namesakes_and_a_copy_goes_by_its_name(dfst):
    save("t.csv", broken=True)
    save("t.tsv")
    assert dfst("check", path := proved(dfst, "t.tsv")).status == 0
    save("u.csv", broken=True)
    assert is_stale(dfst("check", shutil.copy(path, "u.certificate.json")), "u.csv")


def test_a_run_folders_copy_of_the_table_is_compared(dfst, run_copy):
    elsewhere = proved(dfst, run_copy / "exact", "--certificate", "p.json")
    save(copy := str(run_copy / "exact" / "table.csv"), broken=True)
    assert all(is_stale(dfst("check", p), "table.csv") for p in (run_copy / "exact", elsewhere))
    Path(copy).write_text("no table")
    assert "could not be compared with" in dfst("check", run_copy / "exact").out


def test_a_shipped_model_is_named_by_its_name(dfst):
    path = proved(dfst, "add2-exact", "--certificate", "p.json")
    assert json.loads(path.read_text("utf-8"))["source"] == "add2-exact"
    assert dfst("check", path).out.endswith("triples checked\n")


@pytest.mark.parametrize(
    "damage", [b"", b'{"format_version": 1, "ta', b"\xff\x00\xfe", b"[]", b"{}"]
)
def test_prove_replaces_a_damaged_certificate(dfst, run_copy, damage):
    save("t.csv")
    for model in ("t.csv", run_copy / "exact"):
        proved(dfst, model).write_bytes(damage)
        assert dfst("check", proved(dfst, model)).status == 0


def test_prove_spares_another_file_of_that_name(dfst):
    save("t.csv")
    Path("t.certificate.json").write_text(notes := '{"course": "algebra"}')
    assert "was not written" in dfst("prove", "t.csv", "--task", "add2").err
    assert Path("t.certificate.json").read_text() == notes
