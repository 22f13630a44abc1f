"""Turn the graph of a network's step, for a batch of one, into a program for `interpreter.py`.

A tensor is represented by a tensor of its entries' addresses. So an operation that only moves
numbers about is done by torch itself, on the addresses, and costs nothing when the program runs.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dfst_lib.kernels import interpreter as do
from dfst_lib.kernels.product import LANES, padded

Operand = Tensor | float  #: addresses, or a number
MOVING = {
    *("view", "_unsafe_view", "alias", "clone", "copy", "squeeze", "unsqueeze", "expand", "repeat"),
    *("t", "transpose", "permute", "flip", "roll", "diagonal", "cat", "stack", "getitem"),
    *("slice", "select", "split", "split_with_sizes", "unbind", "slice_scatter", "select_scatter"),
}
#: These use no more of their argument than its shape.
FILLING = {"new_zeros": 0, "zeros_like": 0, "new_empty": 0, "empty_like": 0, "ones_like": 1}


class Lowering:
    """Hands out memory, and collects instructions. Each method returns its result's addresses."""

    def __init__(self) -> None:
        self.code: list[tuple[int, ...]] = []
        self.table: list[int] = []
        self.memory: list[float] = []  #: as a program finds it, less the constants
        self.strides: list[int] = []  #: how far each address moves for the next symbol

    def allocate(self, shape: Sequence[int], value: float = 0.0, copies: int = 1) -> Tensor:
        """Room for a tensor, or for one for each symbol. A gap parts it from the next."""
        start, size = len(self.memory), math.prod(shape)
        room = padded(copies * size + 1)
        self.memory += [value] * room
        self.strides += [size * (copies > 1)] * room
        return start + torch.arange(size).view(tuple(shape))

    def contiguous(self, x: Tensor) -> int:
        """Where `x` lies in one piece; it is gathered first if need be."""
        if x.flatten().diff().eq(1).all():
            return int(x.flatten()[0])
        out = int(self.allocate(x.shape).flatten()[0])
        self.code.append((do.GATHER, out, len(self.table), 0, x.numel(), 0))
        self.table += x.flatten().tolist()
        return out

    def each(self, operation: int, a: Operand, b: Operand | None = None) -> Tensor:
        """An operation on each entry, with broadcasting."""
        given = [a] if b is None else [a, b]
        shape = torch.broadcast_shapes(*(x.shape for x in given if isinstance(x, Tensor)))
        full = (
            x.expand(shape) if isinstance(x, Tensor) else self.allocate(shape, x) for x in given
        )
        starts, out = [*map(self.contiguous, full), 0], self.allocate(shape)
        self.code.append((operation, self.contiguous(out), *starts[:2], out.numel(), 0))
        return out

    def add(self, a: Operand, b: Operand, alpha: float = 1) -> Tensor:
        if alpha != 1:
            b = self.mul(b, alpha) if isinstance(b, Tensor) else b * alpha
        return self.each(do.ADD, a, b)

    def mul(self, a: Operand, b: Operand) -> Tensor:
        return self.each(do.MULTIPLY, a, b)

    def neg(self, x: Operand) -> Tensor:
        return self.mul(x, -1)

    def div(self, a: Operand, b: Operand) -> Tensor:
        return self.each(do.DIVIDE, a, b)

    def pow(self, x: Tensor, exponent: float) -> Tensor:
        if isinstance(exponent, Tensor):
            raise TypeError("an exponent gets no gradient")
        return self.mul(x, x) if exponent == 2 else self.each(do.POWER, x, float(exponent))

    def clamp(self, x: Tensor, least: Operand | None = None, most: Operand | None = None) -> Tensor:
        x = x if least is None else self.each(do.MAXIMUM, x, least)
        return x if most is None else self.neg(self.clamp(self.neg(x), self.neg(most)))

    def mm(self, a: Tensor, b: Tensor) -> Tensor:
        (terms, size), matrix = b.shape, self.contiguous(b)
        out = self.allocate((len(a), padded(size)))[:, :size]
        for row, result in zip(a, out, strict=True):
            self.code.append((do.TIMES, int(result[0]), self.contiguous(row), matrix, size, terms))
        return out

    def sum(self, x: Tensor, axes: Sequence[int] | None = None, keep: bool = False) -> Tensor:
        axes = list(axes or range(x.ndim))
        shape, rows = x.sum(axes, keep).shape, x.movedim(axes, list(range(-len(axes), 0)))
        rows = rows.reshape(shape.numel(), -1)
        return self.mm(rows, self.allocate((rows.shape[1], 1), 1.0)).reshape(shape)

    def mean(self, x: Tensor, axes: Sequence[int] | None = None, keep: bool = False) -> Tensor:
        return self.div(total := self.sum(x, axes, keep), x.numel() / total.numel())

    def norm(
        self, x: Tensor, order: float = 2, axes: Sequence[int] | None = None, keep: bool = False
    ) -> Tensor:
        if order != 2:
            raise TypeError("only the Euclidean norm is known")
        return self.pow(self.sum(self.pow(x, 2), axes, keep), 0.5)

    def softmax(self, x: Tensor, axis: int, _: bool) -> Tensor:
        top = x
        while (count := top.shape[axis]) > 1:
            halves = (top.narrow(axis, start, count - count // 2) for start in (0, count // 2))
            top = self.each(do.MAXIMUM, *halves)
        powers = self.each(do.EXP, self.add(x, top, -1))
        return self.div(powers, self.sum(powers, [axis], True))

    def softplus(self, x: Tensor) -> Tensor:
        small = self.each(do.EXP, self.neg(self.each(do.MAXIMUM, x, self.neg(x))))
        return self.add(self.clamp(x, 0), self.each(do.LOG, self.add(small, 1)))

    def gelu(self, x: Tensor) -> Tensor:
        return self.mul(self.mul(x, 0.5), self.add(self.each(do.ERF, self.mul(x, 0.5**0.5)), 1))

    def layer_norm(
        self, x: Tensor, shape: list[int], gain: Tensor | None, bias: Tensor | None, epsilon: float
    ) -> tuple[Tensor]:
        axes = range(-len(shape), 0)
        x = self.add(x, self.mean(x, axes, True), -1)
        x = self.mul(x, self.pow(self.add(self.mean(self.pow(x, 2), axes, True), epsilon), -0.5))
        x = x if gain is None else self.mul(x, gain)
        return (x if bias is None else self.add(x, bias),)

    def program(self, results: Sequence[Tensor], first: int, symbols: int) -> do.Program:
        """The finished program, whose state lies at `first`."""
        self.allocate((LANES,))  # a product may read this far past its matrix
        shifts = np.outer(np.arange(symbols), self.strides)
        table = np.array(self.table + [a for part in results for a in part.flatten().tolist()])
        code = np.array(self.code, dtype=np.int64).reshape(-1, 6)
        moved, computes = np.tile(code, (symbols, 1, 1)), code[:, 0] != do.GATHER
        moved[:, computes, 2:4] += shifts[:, code[computes, 2:4]]
        ramps = np.tile(np.arange(code[:, 5].max(initial=1), dtype=np.int64), (2, 1))
        return do.Program(moved, np.ascontiguousarray(table + shifts[:, table]), first, ramps)


#: Torch's operations by name, with its order of arguments. Any other argument is a `TypeError`.
COMPUTING: dict[str, Callable[..., Any]] = {
    **{name: getattr(Lowering, name) for name in ("add", "mul", "div", "pow", "mm", "sum", "mean")},
    **{name: getattr(Lowering, name) for name in ("neg", "clamp", "softplus", "gelu")},
    "_softmax": Lowering.softmax,
    "native_layer_norm": Lowering.layer_norm,
    "linalg_vector_norm": Lowering.norm,
    "clamp_min": Lowering.clamp,
    "hardtanh": lambda low, x, least=-1, most=1: low.clamp(x, least, most),
    "sub": lambda low, a, b: low.add(a, b, -1),
    "rsub": lambda low, a, b: low.add(b, a, -1),
    "lerp": lambda low, a, b, share: low.add(a, low.mul(low.add(b, a, -1), share)),
    "reciprocal": lambda low, x: low.div(1, x),
    "sqrt": lambda low, x: low.pow(x, 0.5),
    "rsqrt": lambda low, x: low.pow(x, -0.5),
    "exp": lambda low, x: low.each(do.EXP, x),
    "log": lambda low, x: low.each(do.LOG, x),
    "tanh": lambda low, x: low.each(do.TANH, x),
    "sigmoid": lambda low, x: low.each(do.SIGMOID, x),
    "silu": lambda low, x: low.mul(x, low.each(do.SIGMOID, x)),
    "relu": lambda low, x: low.each(do.MAXIMUM, 0, x),  # a tie's gradient goes to the first
    "addmm": lambda low, bias, a, b: low.add(low.mm(a, b), bias),
    "bmm": lambda low, a, b: torch.stack([*map(low.mm, a, b)]),
}


def lower(low: Lowering, node: torch.fx.Node, values: dict[torch.fx.Node, Any]) -> Any:
    """The addresses of a node's result. Raises `LookupError` or `TypeError` if there is no way."""
    target: Any = node.target
    name, like = target.__name__.partition(".")[0], node.meta["val"]
    if isinstance(like, Tensor) and like.dtype != torch.float32:
        raise TypeError(f"{name} gives {like.dtype}")
    if name in FILLING:
        return low.allocate(like.shape, FILLING[name])
    arguments, keywords = torch.fx.map_arg((node.args, node.kwargs), values.__getitem__)
    if name not in MOVING:
        return COMPUTING[name](low, *arguments, **keywords)
    moved = target(*arguments, **keywords)
    return moved.contiguous() if isinstance(moved, Tensor) else moved
