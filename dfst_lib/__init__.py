"""Differentiable finite-state transducers: learn an algorithm from traces, then prove it.

The names below are imported on first use, so that `dfst --help` never waits for torch.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "api.evaluation": "evaluate",
    "api.exactness": "InvalidCertificate check crystallize prove",
    "api.solving": "run solve solve_file",
    "api.sources": "cover traces",
    "api.training": "TrainResult train",
    "errors": "BadInput DFSTError DFSTWarning",
    "exact.prove": "Verdict",
    "grid.run": "trace_table",
    "grid.table": "BLANK AgentTable Rule",
    "grid.table_csv": "read_table write_table",
    "grid.trace": "Trace read_traces write_traces",
    "learn.config": "TrainConfig",
    "model.dfst": "DFST",
    "model.onehot": "dfst_to_table table_to_dfst",
    "records.run_folder": "SavedModel load_model shipped_models",
    "show.player": "Player play",
    "speed.bench": "bench",
    "studies.caef.solving": "solve_caef solve_caef_file",
    "studies.registry": "reproduce",
    "studies.serrm.download": "download",
    "studies.serrm.sudoku.solving": "solve_sudoku",
    "tasks": "Task get_task",
    "tasks.builder": "TableBuilder",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
