"""How long and how fast each network trains.

`SMALL` was chosen on validation problems, and `LONG` lengthens it. The others are untuned.
"""

from typing import Any

Config = dict[str, Any]


def _recipe(steps: int, rate: float, muon_rate: float | None, clip: float = 1.0) -> Config:
    """Muon, with AdamW at `rate` for the embeddings; or with no `muon_rate`, AdamW for all."""
    muon = {"optimizer": "muon", "muon_rate": muon_rate} if muon_rate else {}
    schedule = {"warm_up": steps // 20, "hold": 0.3, "weight_decay": 0.1, "clip": clip}
    return {"steps": steps, "rate": rate, **muon, **schedule}


def with_steps(settings: Config, steps: int, **changes: int) -> Config:
    recipe = settings["recipe"] | {"steps": steps, "warm_up": steps // 20}
    return settings | {"recipe": recipe, **changes}


# Arithmetic. The small transformer's gradient is not clipped, so that many can train as one.
SMALL: Config = {"recipe": _recipe(500, 2e-3, 0.005, clip=0), "batch": 64, "rounds": 10}
LONG: Config = with_steps(SMALL, 900, rounds=18)
LARGE: Config = {"recipe": _recipe(400, 5e-4, 0.002), "batch": 128, "rounds": 8}
FINE_TUNING: Config = {"recipe": _recipe(2000, 1e-4, None), "batch": 64, "rounds": 10}

# English, in passages of 128 tokens.
SMALL_READING: Config = {"recipe": _recipe(1200, 3e-3, 0.005), "batch": 16}
LONG_READING: Config = with_steps(SMALL_READING, 3000, batch=64)
LARGE_READING: Config = {"recipe": _recipe(600, 1e-3, 0.005), "batch": 32}
