"""The models and the data of each profile."""

from dataclasses import replace
from typing import NamedTuple

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.serrm.model import Architecture
from dfst_studies.serrm.sudoku.data import Amounts
from dfst_studies.serrm.sudoku.learning import Plan
from dfst_studies.serrm.training import Supervision


class Scale(NamedTuple):
    plans: dict[str, Plan]
    amounts: Amounts
    most_steps: int  #: at test time
    settle: float = 0.0  #: as for `predict`; it saves most of the cost of testing on a CPU


def _family(serrm: Plan, grouped: Plan, vanilla: Plan) -> dict[str, Plan]:
    return {
        "serrm": serrm,
        "grouped": grouped,
        "ablated": _reshaped(serrm, equivariant=False),
        "vanilla-augmented": vanilla,
        "vanilla": replace(vanilla, relabel=False),
    }


def _reshaped(plan: Plan, **changes: object) -> Plan:
    return replace(plan, architecture=replace(plan.architecture, **changes))  # type: ignore[arg-type]


def shortened(plan: Plan, steps: int, **changes: int) -> Plan:
    """The same plan with fewer updates, a tenth of them warming up."""
    recipe = replace(plan.recipe, steps=steps, warm_up=steps // 10)
    return replace(plan, recipe=recipe, **changes)  # type: ignore[arg-type]


_GROUPED = {"grouped": True, "heads": 3, "prefix": 0}
_VANILLA = {"symbol_heads": 0, "equivariant": False}

_PAPER = Plan(
    Architecture(prefix=4, drop=0.2),
    Recipe(
        steps=10_000 * 1_000 // 272,  # epochs × puzzles / batch
        rate=1e-4,
        optimizer="adam-atan2",
        weight_decay=1.0,
        clip=0,
        warm_up=2_000,
        hold=1.0,
        average=0.999,
    ),
    Supervision(),
    batch=272,
)
PAPER = Scale(
    _family(
        _PAPER,
        _reshaped(_PAPER, **_GROUPED),
        _reshaped(_PAPER, **_VANILLA, width=512, heads=8, inner=1536, prefix=16, drop=0.0),
    ),
    Amounts(1_000, 1_000, 0.0, validation=(200, 300, 32, 8), test=(1_000, 1_000, 500, 100)),
    most_steps=128,
)

_SMALL = Plan(
    Architecture(
        symbols=10,
        specials=1,
        width=48,
        heads=3,
        symbol_heads=1,
        head_width=16,
        inner=96,
        rounds=1,
        cycles=2,
        rotary_base=10.0,
        prefix=4,
    ),
    # With no decay and Muon at 0.01, the SwiGLU weights more than double and the loss rises again.
    Recipe(9_000, 0.003, "muon", muon_rate=0.006, weight_decay=0.05, hold=0.5),
    Supervision(stop_solved=0.5, stablemax=False),
    batch=8,
)
# With 1D rotary a column is every ninth position, so a head needs a frequency near 2π/9. Heads of
# 64 at base 10 have one. Heads of 32 at base 100 have none, and stay near chance.
_SMALL_VANILLA = replace(
    _reshaped(_SMALL, **_VANILLA, width=96, head_width=64, inner=240, cycles=1),
    recipe=replace(_SMALL.recipe, muon_rate=0.003),
    batch=16,
)
# Chosen on 16×16 validation puzzles. Which of Muon, the second round and dropout helps is unknown.
_SMALL_GROUPED = replace(
    _reshaped(_SMALL, **_GROUPED, rounds=2, drop=0.05),
    recipe=Recipe(5_000, 0.003, "muon", muon_rate=0.005, weight_decay=0.05, hold=0.4),
)
SMALL = Scale(
    _family(_SMALL, _SMALL_GROUPED, _SMALL_VANILLA)
    | {"hinted": replace(_SMALL, recipe=Recipe(3_500, 0.003, hold=0.5), hint=1.0)},
    Amounts(5_000, 6, 0.5, validation=(100, 24, 8, 1), test=(200, 200, 200, 100)),
    most_steps=128,
    settle=0.9,
)

_LARGE = replace(
    _reshaped(_SMALL, width=64, heads=4, symbol_heads=2, inner=128),
    recipe=replace(_SMALL.recipe, steps=11_000, weight_decay=0.02),
    batch=48,
)
_LARGE_VANILLA = replace(
    _reshaped(_SMALL_VANILLA, width=128, inner=320, cycles=2),
    recipe=replace(_LARGE.recipe, muon_rate=0.003),
    batch=77,
)
_LARGE_GROUPED = shortened(_reshaped(_LARGE, **_GROUPED, rounds=2, drop=0.05), 7_000)
LARGE = Scale(
    _family(_LARGE, _LARGE_GROUPED, _LARGE_VANILLA)
    | {"hinted": replace(shortened(_LARGE, 7_000), hint=1.0)},
    Amounts(10_000, 12, 0.5, validation=(200, 200, 64, 16), test=(300, 300, 200, 100)),
    most_steps=128,
)

_TINY = replace(
    _reshaped(_SMALL, width=32, inner=64, head_width=8, cycles=1),
    recipe=Recipe(400, 0.005, warm_up=40, hold=0.3),
    batch=4,
)
QUICK = Scale(
    _family(_TINY, _reshaped(_TINY, **_GROUPED), _reshaped(_TINY, **_VANILLA, width=64, cycles=4))
    | {"hinted": replace(_TINY, hint=1.0)},
    Amounts(500, 4, 0.5, validation=(20, 20, 1, 1), test=(20, 20, 2, 1)),
    most_steps=4,
)
#: Each profile's scales of compute, the least first.
PROFILES = {
    "quick": {"tiny": QUICK},
    "full": {"small": SMALL, "large": LARGE},
    "paper": {"paper": PAPER},
}


def chosen(profile: str, model: str, steps: int | None = None) -> tuple[Plan, Amounts]:
    """One model of a profile's least scale, perhaps with another number of updates."""
    scale = next(iter(PROFILES[profile].values()))
    if model not in list(scale.plans):
        raise BadInput(f"model must be one of {', '.join(scale.plans)}, not {excerpt(model)}")
    return shortened(scale.plans[model], steps) if steps else scale.plans[model], scale.amounts
