"""The settings that tuning tries for each task and learner, as changes to its defaults."""

from itertools import product

from dfst_studies.harness.job import Config

TASKS = ("add2", "add10", "mult2")


def _grid(**values: tuple[object, ...]) -> list[Config]:
    return [dict(zip(values, choice, strict=True)) for choice in product(*values.values())]


def _transformers(digits: int, steps: int) -> list[Config]:
    plain = {"positions": "rotary", "layers": 2, "rate": 0.01}
    further = {"reach": 4 * digits, "steps": 2 * steps, "weight_decay": 0.3}
    tried = [*_grid(positions=("coupled", "coupled rotary")), plain, further]
    tried.append({"positions": "coupled rotary", "weight_decay": 0.3})
    return [{"digits": digits, "steps": steps, **changes} for changes in tried]


def _first_round(cell: str) -> list[Config]:
    jitters, rate = ((0.0, 0.02, 0.08), 0.05) if cell == "softmax" else ((0.0, 0.15, 0.4), 0.015)
    optimizers = ("adamw", "muon")
    return _grid(jitter=jitters, optimizer=optimizers, weight_decay=(0.01, 0.2), rate=(rate,))


def _second_round(cell: str, **size: int) -> list[Config]:
    """Wider and longer, near what did best in the first."""
    names = "optimizer", "rate", "weight_decay", "jitter"
    tried = {
        "rnn": [("muon", 0.01, 0.02, 0.15), ("muon", 0.01, 0.02, 0.3), ("adamw", 0.005, 0.1, 0.3)],
        "gru": [("muon", 0.01, 0.05, 0.3), ("adamw", 0.01, 0.1, 0.25), ("muon", 0.01, 0.01, 0.45)],
        "softmax": [("adamw", 0.05, *more) for more in ((0.1, 0.01), (0.2, 0.005), (0.2, 0.02))],
    }
    size |= {"hidden": 64, "steps": 6000}
    return [dict(zip(names, each, strict=True)) | size for each in tried[cell]]


_CELLS = ("rnn", "gru", "softmax")
_ORDERS = ("shortest", "busiest")
_EDSM: list[Config] = [{}, *_grid(order=_ORDERS, evidence=("states", "visits"), least=(0, 2))]

GRIDS: dict[tuple[str, str], list[Config]] = {
    ("add2", "neural-gpu"): [{}, {"rate": 0.008}, {"samples": 200}],
    ("mult2", "neural-gpu"): [
        *_grid(digits=(5,), steps=(1800,), rate=(0.02, 0.008)),
        {"digits": 5, "steps": 4000, "rate": 0.008, "drop": 0.05},
    ],
    ("add2", "transformer"): _transformers(digits=8, steps=900),
    ("add10", "transformer"): _transformers(digits=5, steps=1200),
    ("add2", "scratchpad"): _transformers(digits=8, steps=600),
    ("add10", "scratchpad"): _transformers(digits=5, steps=900),
    **{("add2", cell): _first_round(cell) + _second_round(cell) for cell in ("rnn", "gru")},
    ("add2", "softmax"): _first_round("softmax"),  # several of these already make no mistake
    **{("add10", cell): _first_round(cell) + _second_round(cell) for cell in _CELLS},
    **{("mult2", cell): _second_round(cell, batch=4) for cell in _CELLS},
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
    ("add2", "softmax"): 2,
    ("add2", "rpni"): 8,
    ("add2", "edsm"): 8,
    ("add2", "two-pass"): 8,
    ("add10", "two-pass"): 3,
}

_SHORT = {"digits": 4, "samples": 2000, "steps": 60, "batch": 32}
QUICK: dict[tuple[str, str], Config] = {
    ("add2", "dfst"): {"steps": 8000},
    ("add2", "crystal"): {"steps": 8000},
    ("add2", "neural-gpu"): _SHORT | {"maps": 24},
    **{("add2", learner): _SHORT | {"width": 32} for learner in ("transformer", "scratchpad")},
    **{("add2", cell): {"optimizer": "adamw", "jitter": 0.02, "steps": 500} for cell in _CELLS},
    ("add2", "rpni"): {},
    ("add2", "edsm"): {"order": "shortest"},
    ("add2", "two-pass"): {"order": "shortest", "least": 10},
}

#: The Neural GPU as first published, at the size that the DFST paper cites.
_ORIGINAL = {"diagonal": False, "hard": False, "copies": 6, "optimizer": "adamw", "rate": 0.001}
_ORIGINAL |= {"digits": 20, "samples": 200_000, "maps": 96, "steps": 100_000}
PAPER: dict[tuple[str, str], Config] = {
    **{(task, "dfst"): {"recipe": "paper"} for task in ("add2", "mult2")},
    **{(task, "neural-gpu"): _ORIGINAL for task in ("add2", "mult2")},
}
