"""Two ways through h[t+1] = A[x[t]] h[t] in torch: the plain loop, and a Blelloch scan."""

from collections.abc import Callable
from functools import cache, partial

import torch
from jaxtyping import Float, Int
from torch import Tensor

from dfst_lib.errors import BadInput

UNROLLED = 16  # steps that `torch.compile` takes at a time


def _steps(every: Tensor, state: Tensor, picks: Tensor) -> list[Tensor]:
    states = []
    for pick in picks.unbind():
        state = (state @ every).view(-1, len(every)).index_select(0, pick)
        states.append(state)
    return states


@cache
def _compiled_steps() -> Callable[[Tensor, Tensor, Tensor], list[Tensor]]:
    return torch.compile(_steps, dynamic=False)


def states_loop(
    A: Float[Tensor, "symbol state state"],
    h0: Float[Tensor, "state"],
    reads: Int[Tensor, "batch time"],
    compiled: bool = False,
) -> Float[Tensor, "batch time state"]:
    """The state before each step, one step after another.

    Each step applies every symbol's matrix in one product and keeps the result that it needs.
    In torch that is faster than gathering a matrix for each trace, above all going backward.
    """
    symbols, hidden, _ = A.shape
    every = A.reshape(symbols * hidden, hidden).T
    picks = reads.T + symbols * torch.arange(reads.shape[0], device=reads.device)
    states, picks = [h0.expand(reads.shape[0], hidden)], picks[:-1].contiguous()
    if compiled:  # in stretches, as a graph of the whole loop takes minutes to build
        for stretch in picks[: len(picks) // UNROLLED * UNROLLED].unflatten(0, (-1, UNROLLED)):
            states += _compiled_steps()(every, states[-1].contiguous(), stretch)
    states += _steps(every, states[-1], picks[len(states) - 1 :])
    return torch.stack(states, dim=1)


def states_scan(
    A: Float[Tensor, "symbol state state"],
    h0: Float[Tensor, "*#batch state"],
    reads: Int[Tensor, "batch time"],
    rescaled: bool = False,
) -> Float[Tensor, "batch time state"]:
    """The same states in O(log T) rounds, at O(T d³) work.

    If `rescaled`, each is off by some power of two, which changes no argmax and averts overflow.
    """

    def product(left: Tensor, right: Tensor) -> Tensor:
        whole = left @ right
        if not rescaled:
            return whole
        return whole.ldexp(-whole.abs().amax((-2, -1), keepdim=True).frexp().exponent)

    # Up-sweep: level k holds the product of each whole block of 2^k steps.
    levels = [A.flatten(1).index_select(0, reads.flatten()).view(*reads.shape, *A.shape[1:])]
    while (pairs := levels[-1].shape[1] // 2) > 0:
        first, second = levels[-1][:, : 2 * pairs].unflatten(1, (pairs, 2)).unbind(2)
        levels.append(product(second, first))
    # Down-sweep: from the state before each block, the states before its two halves. A level of
    # n blocks has n + 1 such states, as what follows the last block starts somewhere too.
    states = h0.expand(reads.shape[0], -1)[:, None]
    for level in reversed(levels):
        firsts = level[:, ::2]
        count = firsts.shape[1]
        middles = product(firsts, states[:, :count, :, None]).squeeze(-1)
        woven = torch.stack([states[:, :count], middles], dim=2).flatten(1, 2)
        states = torch.cat([woven, states[:, count:]], dim=1)
    return states[:, :-1]


def read_out(
    matrices: Float[Tensor, "symbol score state"],
    states: Float[Tensor, "batch time state"],
    reads: Int[Tensor, "batch time"],
) -> Float[Tensor, "batch time score"]:
    """`matrices[x[t]] @ h[t]` for every step."""
    every = (states @ matrices.flatten(0, 1).T).view(-1, matrices.shape[1])
    picks = reads.flatten() + len(matrices) * torch.arange(reads.numel(), device=reads.device)
    return every.index_select(0, picks).view(*reads.shape, -1)


METHODS: dict[str, Callable[..., Tensor]] = {
    "loop": states_loop,
    "scan": states_scan,
    "compiled": partial(states_loop, compiled=True),
}


def stacked_scores(
    matrices: Float[Tensor, "read out from"],
    h0: Float[Tensor, "state"],
    reads: Int[Tensor, "batch time"],
    lengths: Int[Tensor, "batch"],
    method: str | None = None,
) -> Float[Tensor, "batch time score"]:
    """`DFST.forward` as a function of its stacked weights."""
    method = method or ("loop" if matrices.is_cpu else "scan")
    if method not in METHODS:
        raise BadInput(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    A, readout = matrices[:, : len(h0)], matrices[:, len(h0) :]
    within = torch.arange(reads.shape[1], device=reads.device) < lengths.to(reads.device)[:, None]
    # Padding reads an extra symbol whose matrix is zero. Under a real symbol's matrix the state
    # could overflow there, and 0 * inf would then spoil the gradient.
    A = torch.cat([A, torch.zeros_like(A[:1])])
    states = METHODS[method](A, h0, reads.where(within, len(matrices)))
    return read_out(readout, states, reads) * within[..., None]
