"""A certificate is valid only while what was proved is unchanged."""

import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dfst_lib import get_task, load_model, write_table
from dfst_lib.storage.run_folder import PRETRAINED
from dfst_lib.storage.saved_model import write_network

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
    assert dfst("check", path).out.endswith("the table inside it, as no model lies beside it\n")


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
    assert dfst("check", run_copy / "exact").refused("table.csv")


@pytest.mark.parametrize("name", ["certificate.json", "renamed.json"])
@pytest.mark.parametrize("config", [True, False], ids=["config", "no config"])
@pytest.mark.parametrize("source", [True, False], ids=["source", "no source"])
@pytest.mark.parametrize("file", ["table.csv", "model.safetensors"])
def test_whichever_model_lies_beside_it_is_compared(dfst, name, config, source, file):
    folder = Path(shutil.copytree(PRETRAINED / "add2-exact", "folder"))
    path = (folder / "certificate.json").rename(folder / name)
    if source:
        proved(dfst, "add2-exact", "--certificate", "p.json").replace(path)
    if not config:
        (folder / "config.json").unlink()
    assert dfst("check", path).out.endswith("triples checked\n")
    if file == "table.csv":
        save("folder/table.csv", broken=True)
    else:
        network = load_model("add2-exact").network
        network.C.data = network.C.data.roll(1, dims=1)
        write_network(folder, network)
    assert is_stale(dfst("check", path), file)


@pytest.mark.parametrize("name", ["add2-exact", "add2-softmax"])
@pytest.mark.parametrize("other", ["add10-exact", "add10-softmax", "add2"])
def test_a_certificate_beside_another_kind_of_model(dfst, name, other):
    shutil.copytree(PRETRAINED / other, "other")
    path = proved(dfst, name, "--certificate", "other/p.json")
    assert dfst("check", path).status == 1
    assert dfst("check", path, "--model", name).status == 0


def test_a_table_that_was_renamed_is_still_compared(dfst):
    save("t.csv")
    path = proved(dfst, "t.csv")
    Path("t.csv").rename("u.csv")
    save("v.csv", broken=True)
    assert dfst("check", path).out.endswith("triples checked\n")
    assert is_stale(dfst("check", path, "--model", "v.csv"), "v.csv")
    save("u.csv", broken=True)
    assert is_stale(dfst("check", path), "u.csv")


def test_a_tables_certificate_is_checked_without_torch():
    code = "import sys, dfst_lib; dfst_lib.check('add2-exact'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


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
