from pathlib import Path

import pytest

import dfst_lib
from dfst_lib.files import file_digest
from dfst_studies import ship as command
from dfst_studies.harness.registry import STUDIES, study_module
from dfst_studies.harness.shipping import Shipment, ship

SHIPPING = "results", "weights", "machines", "zero", "sudoku", "maze", "caef"


@pytest.mark.parametrize("study", STUDIES)
def test_the_package_holds_the_very_models_that_each_study_would_ship(study):
    shipments = list(getattr(study_module(study), "shipments", list)())
    assert bool(shipments) == (study in SHIPPING)
    for _, digest, target, _ in shipments:
        assert file_digest(target / "model.safetensors" if target.is_dir() else target) == digest


def test_a_recorded_run_ships_as_a_network_and_as_a_proved_table():
    (record,) = dfst_lib.reproduce("exactness", only="*seed0")
    outcome = record["outcome"]
    ship(Shipment(record, outcome["weights"], Path("network"), tested_digits=7))
    ship(Shipment(record, outcome["exact"]["weights"], Path("table")))
    saved = dfst_lib.load_model("network")
    assert (saved.config["record"], saved.tested_digits) == ("exactness/add2-fast-seed0", 7)
    assert dfst_lib.crystallize(saved, "again").table == dfst_lib.load_model("table").table
    assert dfst_lib.check("table").startswith("valid")


def test_a_model_file_is_found_by_its_digest_and_never_replaced_by_another():
    for name in ("recorded", "other"):
        Path(f"runs/jobs/zero/{name}").mkdir(parents=True)
        Path(f"runs/jobs/zero/{name}/model.safetensors").write_text(name)
    record, target = {"study": "zero", "job": "english"}, Path("shipped.safetensors")
    digest = file_digest(Path("runs/jobs/zero/recorded/model.safetensors"))
    assert ship(Shipment(record, digest, target)) == "shipped.safetensors: english"
    assert "left as it is" in ship(Shipment(record, "0" * 16, target))
    assert target.read_text() == "recorded"


def test_the_command_says_what_it_could_not_ship(capsys):
    command.main(["machines"])
    assert capsys.readouterr().out.startswith("universal: left as it is")
    with pytest.raises(SystemExit, match="ships no models"):
        command.main(["speed"])
