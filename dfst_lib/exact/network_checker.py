"""Check the certificate of a softmax DFST, in integers, with no code of the proof search.

    python -m dfst_lib.exact.network_checker certificate.json model.safetensors

A certificate holds an expert, a walk grammar and some regions. A region is an expert's state, a
grammar position and a `floor`. It holds each network state h whose shares p = h / Σh are all at
least the floor. The first state must lie in a region. From each region, on every step that the
grammar and the expert allow, the expert's action must win and the next state must lie in a region.
By induction the network then acts as the expert on every input whose walk is in the grammar.

The network runs in float32, with u = 2⁻²⁴. This much is assumed of its arithmetic:

- A sum or product is off by a factor of at most 1 ± u, or underflows. Sums take any order.
- A quotient is off by a factor of at most 1 ± 16u.
- The softmax subtracts its largest logit, and may have up to 15 idle units. For x ≤ 0, its
  exponential is within 2⁻¹⁴ eˣ + 2⁻⁸⁰ of eˣ.

Let d be the width and M the largest weight. Then Σh is within (d + 33)u of 1, and an output
Σ hᵢwᵢ is within (2d + 34)uM of Σ pᵢwᵢ. So the gap between two outputs, after the largest logit is
subtracted, is off by less than (5d + 128)uM. A share of at least 2⁻¹⁶ is off from the true softmax
of the computed logits by less than a factor of 1 + 2⁻¹².
"""

import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from decimal import Context, Decimal
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from dfst_lib.exact import checker
from dfst_lib.exact.checker import Certificate, Rejected, require

GAIN, MOVES = 4, "UDLRS"
ONE = 2**16  # shares and weights count in units of 1 / ONE, so outputs count in 1 / ONE²
MAX_WIDTH, MAX_WEIGHT = 1024, 2**14  # within these, no integer below passes 2⁶³
TICKS, LOWEST, HIGHEST = 512, -20, 12  # the table of eˣ; e¹² > ONE, which no share can survive
EXP_ONE = 2**30

Integers = NDArray[np.int64]
Tensors = Mapping[str, NDArray[np.float32]]


def weights_digest(symbols: str, tensors: Tensors) -> str:
    """The SHA-256 of the alphabet, then `A`, then `head`, as little-endian float32."""
    arrays = (tensors[name].astype("<f4").tobytes() for name in ("A", "head"))
    return hashlib.sha256(symbols.encode() + b"".join(arrays)).hexdigest()


@cache
def exp_ceilings() -> Integers:
    """Upper bounds of eˣ, a tick apart. `decimal` rounds eˣ correctly, here to 18 digits."""
    context, ticks = Context(prec=18), range(LOWEST * TICKS, HIGHEST * TICKS + 1)
    ratios = (context.exp(Decimal(tick / TICKS)).as_integer_ratio() for tick in ticks)
    return np.array([top * EXP_ONE // bottom + 2 for top, bottom in ratios], dtype=np.int64)


class Network:
    """Bounds on one step of the network, which hold throughout a region."""

    def __init__(self, symbols: str, tensors: Tensors) -> None:
        A, head, count = tensors["A"], tensors["head"], len(symbols)
        self.symbols, self.width = symbols, (width := A.shape[1])
        shapes = (count * width, width), (count, width, count + len(MOVES))
        require((A.shape, head.shape) == shapes and width <= MAX_WIDTH, "the weights are misshapen")
        require(A.dtype == head.dtype == np.float32, "the weights are not float32")
        stacked = np.concatenate([A.reshape(count, width, width).swapaxes(1, 2), head], axis=2)
        require((np.abs(stacked) <= MAX_WEIGHT / GAIN).all(), "a weight is past ±4,096")
        #: [read, from, logits | write | move]; scaling by a power of two is exact
        self.weights = np.floor(stacked * np.float32(GAIN * ONE)).astype(np.int64)
        largest = int(np.abs(self.weights).max()) + 1
        # The second term covers the `floor` above, and underflow.
        self.allowance = ((5 * width + 128) * largest * ONE >> 24) + 2 * ONE
        self.steepest: dict[tuple[int, int], Integers] = {}

    def leads(self, floor: dict[int, int], read: int, output: int) -> Integers:
        """The most by which each output can exceed this one.

        What the floor leaves of the total may lie on any unit, so we put it on the worst.
        """
        weights = self.weights[read]
        if (read, output) not in self.steepest:
            self.steepest[read, output] = (weights - weights[:, output, None]).max(axis=0)
        sure = np.array([*floor.values()], dtype=np.int64) @ weights[[*floor]]
        slack = ONE - sum(floor.values())
        leads = sure - sure[output] + slack * self.steepest[read, output] + self.allowance
        leads[output] = 0
        return leads

    def must_choose(self, floor: dict[int, int], read: int, write: str, move: str) -> bool:
        """Whether this symbol and this move have strictly the highest scores."""
        first_move = self.width + len(self.symbols)
        writes = self.leads(floor, read, self.width + self.symbols.index(write))
        moves = self.leads(floor, read, first_move + MOVES.index(move))
        return bool(
            (writes[self.width : first_move] >= 0).sum() == 1 == (moves[first_move:] >= 0).sum()
        )

    def next_floor(self, floor: dict[int, int], read: int) -> Callable[[int], int]:
        """For any unit, its least share after the step: 1 / Σ exp(lead), rounded down."""

        @cache
        def least_share(unit: int) -> int:
            ticks = -(-self.leads(floor, read, unit)[: self.width] // (ONE * ONE // TICKS))
            total = exp_ceilings()[ticks.clip(LOWEST * TICKS, HIGHEST * TICKS) - LOWEST * TICKS]
            return ONE * EXP_ONE * 2**12 // (int(total.sum()) * (2**12 + 1))

        return least_share


def read_regions(rows: list[Any], width: int) -> dict[tuple[str, int], list[dict[int, int]]]:
    regions = defaultdict(list)
    for state, position, pairs in rows:
        require(all(type(n) is int for pair in pairs for n in pair), "a floor is not in integers")
        floor = dict(pairs)
        valid = all(0 <= unit < width and share > 0 for unit, share in floor.items())
        require(valid and sum(floor.values()) <= ONE, "a floor is no part of a distribution")
        regions[state, position].append(floor)
    return dict(regions)


def check(certificate: Certificate, tensors: Tensors) -> None:
    """Raise `Rejected` unless the certificate is valid for these weights."""
    try:
        require(certificate["format_version"] == 2, "its format_version is not 2")
        symbols, hashes = certificate["symbols"], certificate["sha256"]
        require(len(set(symbols)) == len(symbols), "its symbols repeat")
        require(weights_digest(symbols, tensors) == hashes["weights"], "it is of other weights")
        checker.check_digests(certificate, "expert", "grammar")
        network, expert = Network(symbols, tensors), checker.index_rules(certificate["expert"])
        steps, edges = checker.read_grammar(certificate["grammar"])
        regions = read_regions(certificate["regions"], network.width)
        starts = regions.get((certificate["expert"][0][0], 0), [])
        require(any(set(floor) <= {0} for floor in starts), "no region holds the first state")
        for (state, position), floors in regions.items():
            for target in checker.next_steps(edges, position):
                for read in steps[target][0]:
                    wanted = expert.get((state, read))
                    if wanted is None or wanted[1] != steps[target][1]:
                        continue
                    (write, move, after), index = wanted, symbols.index(read)
                    where = f"in the expert's state {state!r} on {read!r}, the network may"
                    for floor in floors:
                        require(network.must_choose(floor, index, write, move), f"{where} err")
                        least = network.next_floor(floor, index)
                        inside = (
                            all(least(unit) >= share for unit, share in other.items())
                            for other in regions.get((after, target), [])
                        )
                        halts = (write, move) == (read, "S")
                        require(halts or any(inside), f"{where} leave the regions")
    except (LookupError, TypeError, ValueError, AttributeError, NameError, RecursionError) as error:
        raise Rejected(f"it is malformed ({type(error).__name__}: {error})") from None


if __name__ == "__main__":
    try:
        loaded = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8-sig"))
        check(loaded, safetensors.numpy.load_file(sys.argv[2]))
    except (Rejected, OSError, ValueError, IndexError, safetensors.SafetensorError) as error:
        sys.exit(f"rejected: {error}")
    print("valid for", json.dumps(loaded["sha256"], indent=1))
