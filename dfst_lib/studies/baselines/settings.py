"""What was tried for each task and learner, and what won. Each dict changes the defaults."""

from itertools import product
from typing import Any

Changes = dict[str, Any]
TASKS = ("add2", "add10", "mult2")


def _grid(**values: tuple[Any, ...]) -> list[Changes]:
    return [dict(zip(values, choice, strict=True)) for choice in product(*values.values())]


_ORDERS = ("shortest", "busiest")
_EDSM = [{}, *_grid(order=_ORDERS, evidence=("states", "visits"), least=(0, 2))]

GRIDS: dict[tuple[str, str], list[Changes]] = {
    **{(task, "rpni"): _grid(order=_ORDERS) for task in TASKS},
    ("add2", "edsm"): _EDSM,
    ("add10", "edsm"): _EDSM,
    ("mult2", "edsm"): [{}, *_grid(order=_ORDERS, least=(0, 2))],
    ("add2", "two-pass"): _grid(order=_ORDERS, least=(5, 10, 15)),
    ("add10", "two-pass"): [
        *_grid(order=_ORDERS, least=(6, 8, 10)),
        {"order": "busiest", "least": 13},
    ],
    ("mult2", "two-pass"): _grid(order=_ORDERS, least=(10, 25, 40)),
}
#: Tuning seeds for each setting, where a run is cheap enough for more than one.
REPEATS = {
    ("add2", "rpni"): 8,
    ("add2", "edsm"): 8,
    ("add2", "two-pass"): 8,
    ("add10", "two-pass"): 3,
}

#: The best of each grid by its recorded score, then the smallest, then the first.
CHOSEN: dict[tuple[str, str], Changes] = {
    **{(task, learner): {} for task in TASKS for learner in ("dfst", "crystal")},
    **{(task, "rpni"): {"order": "shortest"} for task in TASKS},
    ("add2", "edsm"): {"order": "shortest"},
    ("add10", "edsm"): {"order": "busiest", "least": 2},
    ("mult2", "edsm"): {"order": "busiest", "least": 2},
    ("add2", "two-pass"): {"order": "shortest", "least": 5},
    ("add10", "two-pass"): {"order": "busiest", "least": 13},
    ("mult2", "two-pass"): {"order": "shortest", "least": 10},
}

_SHORT = {"digits": 4, "samples": 2000, "steps": 60, "batch": 32}
QUICK: dict[tuple[str, str], Changes] = {
    ("add2", "dfst"): {"steps": 8000},
    ("add2", "crystal"): {"steps": 8000},
    ("add2", "neural-gpu"): _SHORT | {"maps": 24},
    **{("add2", learner): _SHORT | {"width": 32} for learner in ("transformer", "scratchpad")},
    **{("add2", cell): {"hidden": 16, "steps": 60} for cell in ("rnn", "gru", "softmax")},
    ("add2", "rpni"): {},
    ("add2", "edsm"): {"order": "shortest"},
    ("add2", "two-pass"): {"order": "shortest", "least": 10},
}

_ORIGINAL = {"diagonal": False, "hard": False, "copies": 6, "optimizer": "adamw", "rate": 0.001}
PAPER: dict[tuple[str, str], Changes] = {
    (task, learner): changes
    for task in ("add2", "mult2")
    for learner, changes in (
        ("dfst", {"recipe": "paper"}),
        ("neural-gpu", _ORIGINAL | {"digits": 20, "steps": 100_000, "batch": 32}),
    )
}
