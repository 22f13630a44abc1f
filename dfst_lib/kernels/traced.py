"""A kernel for a user's own network, made by tracing its `step` once. It needs no compiler.

What does not depend on the state is a constant: torch computes it once a batch, for every symbol,
and takes its gradient on to the weights. The rest becomes a program for `interpreter.py`. A trace
cannot see all that Python does, so the runner keeps comparing the program with `step` itself.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, fx
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.functional import pad

from dfst_lib.grid.table import MOVES
from dfst_lib.kernels import interpreter
from dfst_lib.kernels.lowering import Lowering, lower
from dfst_lib.kernels.product import aligned_zeros
from dfst_lib.model.controller import Controller, State, Step
from dfst_lib.model.runner import Runner

MAX_WORK = 2**18  # multiplications in a step, past which torch's products of whole batches win
CHECK_EVERY = 32  # batches; the first few are all checked, as a weight that is 0 can hide a fault
FIRST_CHECKS, CHECKED_STEPS, TOLERANCE = 4, 64, 1e-3


def _trace(function: Callable[..., Any], *example: Tensor) -> fx.GraphModule:
    """The operations that a function calls. Raises if the values decide which they are."""
    table: Any = {torch.ops.aten.unsafe_split.Tensor: torch.ops.aten.split.Tensor}  # torch's cells
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        return make_fx(function, table, "fake", _allow_non_fake_inputs=True)(*example)


def _graph_of(model: Controller, size: int) -> fx.GraphModule:
    """The operations of one step for a batch of one, with none in place."""
    shared = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    step = deepcopy(model, shared).step  # so that no placeholder is left in one of its attributes
    example = torch.zeros(1, size), torch.zeros(1, dtype=torch.long)
    traced = _trace(lambda state, read: step(state, read), *example)
    traced = _trace(torch.func.functionalize(traced), *example)
    for node in traced.graph.nodes:
        op = node.target
        if hasattr(op, "tags") and (
            op._schema.is_mutable or torch.Tag.nondeterministic_seeded in op.tags
        ):
            raise TypeError(f"{op} changes the network, or is random")
    traced.graph.eliminate_dead_code()
    return traced


def _following(graph: fx.Graph, source: fx.Node) -> list[fx.Node]:
    """The source, and in order every node that depends on it."""
    found = [source]
    for node in graph.nodes:
        if any(used in found for used in node.all_input_nodes):
            found.append(node)
    return found


class TracedStep:
    """A network's step as a program. Making one raises if the step cannot be written as one."""

    def __init__(self, model: Controller, size: int) -> None:
        traced, self.symbols = _graph_of(model, size), len(model.symbols)
        state, read, *_, output = traced.graph.nodes
        live, by_symbol = _following(traced.graph, state), _following(traced.graph, read)
        used = dict.fromkeys(n for node in (*live, output) for n in node.all_input_nodes)
        constants = [node for node in used if node not in live]
        axes: Any = tuple(0 if node in by_symbol else None for node in constants)

        low, values, self.places = Lowering(), dict[fx.Node, Any](), list[int]()
        for node, axis in zip(constants, axes, strict=True):
            self.places.append(len(low.memory))
            values[node] = low.allocate(node.meta["val"].shape, 0, self.symbols if axis == 0 else 1)
        first = len(low.memory)
        values[state] = low.allocate((1, size))
        for node in live[1:]:
            if node is not output:
                values[node] = lower(low, node, values)
        results = [values[node] for node in output.args[0]]
        self.sizes = [size, self.symbols, len(MOVES)]
        if [part.shape for part in results] != [(1, width) for width in self.sizes]:
            raise ValueError("the step returns the wrong shapes")  # the kernel checks no bounds
        self.program = low.program(results, first, self.symbols)
        self.memory = np.array(low.memory, dtype=np.float32)
        if sum(size * max(terms, 1) for *_, size, terms in low.code) > MAX_WORK:
            raise ValueError("the step is too large to gain")

        output.args = (tuple(constants),)
        traced.graph.eliminate_dead_code()
        traced.recompile()
        self.reads = torch.arange(self.symbols)[:, None]
        for_each = torch.vmap(lambda read: traced.forward(None, read), out_dims=axes)
        self.constants = _trace(lambda reads: for_each(reads), self.reads).forward

    def unroll(self, starts: State, reads: Tensor, lengths: Tensor, noise: Tensor | None) -> Step:
        """As `controller.unroll`."""
        constants = (c.float() for c in self.constants(self.reads))
        sizes = self.sizes
        noise = torch.zeros(len(reads), sizes[0]) if noise is None else noise
        batch = reads.long().contiguous().numpy(), lengths.long().contiguous().numpy()
        given = self, batch, pad(noise, (0, sum(sizes[1:]))), torch.is_grad_enabled()
        states, writes, moves = _Unroll.apply(given, starts, *constants).split(sizes, 1)
        return states, writes, moves


class _Unroll(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        (step, batch, results, taping), starts, *constants = arguments
        memory = aligned_zeros(len(step.memory))
        memory[:] = step.memory
        for place, constant in zip(step.places, constants, strict=True):
            torch.from_numpy(memory[place:][: constant.numel()]).view_as(constant).copy_(constant)
        tape = np.empty((len(results), taping * (len(memory) - step.program.first)), np.float32)
        start = starts.contiguous().numpy(force=True)
        interpreter.forward(step.program, memory, start, *batch, results.numpy(), tape)
        ctx.kept = step, memory, batch, tape, start, [constant.shape for constant in constants]
        return results

    @staticmethod
    def backward(ctx: Any, *errors: Tensor) -> tuple[Tensor | None, ...]:
        step, memory, batch, tape, start, shapes = ctx.kept
        adjoints, to_starts = aligned_zeros(len(memory)), np.zeros_like(start)
        back = errors[0].contiguous().numpy()
        interpreter.backward(step.program, memory, adjoints, to_starts, *batch, back, tape)
        flat, places = torch.from_numpy(adjoints), zip(step.places, shapes, strict=True)
        return (
            None,
            torch.from_numpy(to_starts),
            *(flat[p:][: s.numel()].view(s) for p, s in places),
        )


#: Each network's step, while training and while not; None where it could not be traced.
_TRACED = WeakKeyDictionary[Controller, dict[bool, TracedStep | None]]()


class TracedRunner(Runner):
    """The traced step for as long as it agrees with the network's own; else the plain loop."""

    batches = 0  #: so far

    def unroll(
        self, starts: State, reads: Tensor, lengths: Tensor, noise: Tensor | None = None
    ) -> Step:
        if starts.is_cpu and starts.dtype == torch.float32 and (step := self.traced()):
            self.batches += 1
            found = step.unroll(starts, reads, lengths, noise)
            due = self.batches <= FIRST_CHECKS or self.batches % CHECK_EVERY == 0
            if not due or self._agrees(step, torch.cat([starts, found[0]])):
                return found
            _TRACED[self.model][self.model.training] = None
        return super().unroll(starts, reads, lengths, noise)

    def traced(self) -> TracedStep | None:
        """The step as a program, unless it is one that the plain loop must run."""
        model, known = self.model, _TRACED.setdefault(self.model, {})
        if model.training not in known:
            known[model.training] = None
            with suppress(Exception):  # if the fault is the user's, the plain loop will show it
                known[model.training] = TracedStep(model, model.start(1).shape[1])
        return known[model.training]

    def _agrees(self, step: TracedStep, states: State) -> bool:
        """Whether one step from some of these states gives the same values and gradients."""
        generator, learning = torch.Generator().manual_seed(0), torch.is_grad_enabled()
        states = states[torch.randint(len(states), (CHECKED_STEPS,), generator=generator)]
        states, reads = states.detach().requires_grad_(), torch.arange(CHECKED_STEPS) % step.symbols
        ours = torch.cat(step.unroll(states, reads, torch.ones_like(reads), None), 1)
        both = [[ours], [torch.cat(self.model.step(states.clone(), reads), 1)]]
        errors = torch.randn(ours.shape, generator=generator)
        inputs = [states, *(p for p in self.model.parameters() if p.requires_grad)]
        for found in both if learning else ():
            found += torch.autograd.grad(found[0], inputs, errors, materialize_grads=True)
        pairs = ((a, b) for a, b in zip(*both, strict=True) if b.norm().isfinite())
        return all((a - b).norm() <= TOLERANCE * (b.norm() + TOLERANCE) for a, b in pairs)
