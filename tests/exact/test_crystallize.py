import shutil
import subprocess
import sys

import pytest
import torch

from dfst_lib import DFST, get_task, prove, table_to_dfst, traces
from dfst_lib.exact.crystallize import NotCrystalline, extract_table


def test_it_imports_no_task():
    code = "import sys, dfst_lib.exact.crystallize; sys.exit('dfst_lib.tasks' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("name", ["add3", "mult2"])
def test_a_table_is_recovered_from_any_basis(name):
    torch.manual_seed(0)
    model = table_to_dfst(get_task(name).table)
    turn = torch.linalg.qr(torch.randn(model.hidden, model.hidden)).Q
    model.A.data, model.h0.data = turn @ model.A.data @ turn.T, turn @ model.h0.data
    model.B.data, model.C.data = model.B.data @ turn.T, model.C.data @ turn.T
    crystal = extract_table(model, traces(name).traces)
    assert len(crystal.table.states) < crystal.clusters == model.hidden
    assert prove(crystal.table, name).verdict == "proved"


def test_an_untrained_network_fails_clearly():
    data = traces("add2")
    with pytest.raises(NotCrystalline, match=r"undertrained: it gets [\d,]+ of its"):
        extract_table(DFST(data.symbols, 12), data.traces)
    with pytest.raises(NotCrystalline, match="no clusters"):
        extract_table(DFST(data.symbols, 12), data.traces, require_fit=False)


def test_the_table_goes_into_the_run_folder_if_there_is_room(dfst, run_copy):
    shutil.rmtree(exact := run_copy / "exact")
    assert f"in {exact}\n" in dfst("crystallize", run_copy).out
    assert dfst("prove", exact).status == dfst("check", exact).status == 0
    for model in (run_copy, "add2"):
        assert "in runs" in dfst("crystallize", model).out
