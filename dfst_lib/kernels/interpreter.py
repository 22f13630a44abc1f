"""Run one step of any network, given as a short program, along traces: forward and backward.

All numbers lie in one flat memory. An instruction is `(operation, out, a, b, size, terms)`: three
addresses, the length of the result and, for a matrix product, that of its sums. `lowering.py`
writes the programs, and the plain reference is the network's own `step`.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from dfst_lib.kernels.product import LANES, Floats, Offsets, product
from dfst_lib.kernels.vectorised import ONE, ZERO, exp, sigmoid, tanh

#: GATHER reads the addresses that stand in `tables` from `a` on. TIMES is vector `a` @ matrix `b`.
GATHER, TIMES, ADD, MULTIPLY, DIVIDE, MAXIMUM, POWER, EXP, LOG, TANH, SIGMOID, ERF = range(12)
kernel: Callable[[Any], Any] = njit(
    cache=True, _nrt=False, fastmath={"reassoc", "contract"}, error_model="numpy"
)


class Program(NamedTuple):
    """One version for each symbol read. They differ only in the addresses of constants."""

    code: Offsets  #: [symbol, instruction, field]
    tables: Offsets  #: [symbol, address]; it ends with those of the next state and the scores
    first: int  #: the address of the state. Constants lie before it, and what a step computes after
    ramps: Offsets  #: 0, 1, 2, ...; and as much room for a product's offsets


@kernel
def _step(program: Program, read: int, memory: Floats) -> None:
    units, lines = program.ramps[0], program.ramps[1]
    for code in program.code[read]:
        operation, size, terms = code[0], code[4], code[5]
        out, a, b = memory[code[1] :], memory[code[2] :], memory[code[3] :]
        if operation == GATHER:
            table = program.tables[read, code[2] :]
            for i in range(size):
                out[i] = memory[table[i]]
        elif operation == TIMES:  # what spills past `size` lands in padding
            for term in range(terms):
                lines[term] = term * size
            product(out, units[:1], a, units, units[:terms], b, lines, size + -size % LANES, False)
        elif operation == ADD:
            for i in range(size):
                out[i] = a[i] + b[i]
        elif operation == MULTIPLY:
            for i in range(size):
                out[i] = a[i] * b[i]
        elif operation == DIVIDE:
            for i in range(size):
                out[i] = a[i] / b[i]
        elif operation == MAXIMUM:
            for i in range(size):
                out[i] = b[i] if b[i] > a[i] or b[i] != b[i] else a[i]  # a NaN spreads, as in torch
        elif operation == POWER:
            for i in range(size):
                out[i] = a[i] ** b[i]
        elif operation == EXP:
            for i in range(size):
                out[i] = np.exp(a[i])
        elif operation == LOG:
            for i in range(size):
                out[i] = np.log(a[i])
        elif operation == TANH:
            for i in range(size):
                out[i] = tanh(a[i])
        elif operation == SIGMOID:
            for i in range(size):
                out[i] = sigmoid(a[i])
        else:
            for i in range(size):
                out[i] = math.erf(a[i])


@kernel
def _step_back(program: Program, read: int, memory: Floats, adjoints: Floats) -> None:
    """Add each result's adjoint to those of its operands. An exponent gets none."""
    for index in range(program.code.shape[1] - 1, -1, -1):
        code = program.code[read, index]
        operation, size, terms = code[0], code[4], code[5]
        out, a, b = memory[code[1] :], memory[code[2] :], memory[code[3] :]
        back, to_a, to_b = adjoints[code[1] :], adjoints[code[2] :], adjoints[code[3] :]
        if operation == GATHER:
            table = program.tables[read, code[2] :]
            for i in range(size):
                adjoints[table[i]] += back[i]
        elif operation == TIMES:
            for term in range(terms):
                row, to_row, factor, total = b[term * size :], to_b[term * size :], a[term], ZERO
                for i in range(size):
                    total += row[i] * back[i]
                    to_row[i] += factor * back[i]
                to_a[term] += total
        elif operation == ADD:
            for i in range(size):
                to_a[i] += back[i]
                to_b[i] += back[i]
        elif operation == MULTIPLY:
            for i in range(size):
                to_a[i] += back[i] * b[i]
                to_b[i] += back[i] * a[i]
        elif operation == DIVIDE:
            for i in range(size):
                to_a[i] += back[i] / b[i]
                to_b[i] -= back[i] / b[i] * out[i]
        elif operation == MAXIMUM:
            for i in range(size):
                (to_b if b[i] > a[i] else to_a)[i] += back[i]
        elif operation == POWER:
            for i in range(size):
                to_a[i] += back[i] * b[i] * a[i] ** (b[i] - ONE)
        elif operation == EXP:
            for i in range(size):
                to_a[i] += back[i] * out[i]
        elif operation == LOG:
            for i in range(size):
                to_a[i] += back[i] / a[i]
        elif operation == TANH:
            for i in range(size):
                to_a[i] += back[i] * (ONE - out[i] * out[i])
        elif operation == SIGMOID:
            for i in range(size):
                to_a[i] += back[i] * out[i] * (ONE - out[i])
        else:
            for i in range(size):
                to_a[i] += back[i] * exp(-a[i] * a[i]) * np.float32(2 / math.sqrt(math.pi))


@kernel
def forward(
    program: Program,
    memory: Floats,
    starts: Floats,
    reads: Offsets,
    lengths: Offsets,
    results: Floats,
    tape: Floats,
) -> None:
    """Add each step's `[next state | scores]` to `results`, and keep its memory in `tape`.

    Traces lie end to end. The tape's rows may be empty, if no gradient is wanted.
    """
    own, width, step = memory[program.first :], results.shape[1], 0
    for trace in range(len(lengths)):
        state = starts[trace]
        for _ in range(lengths[trace]):
            for unit in range(starts.shape[1]):
                own[unit] = state[unit]
            _step(program, reads[step], memory)
            state, kept, table = results[step], tape[step], program.tables[reads[step], -width:]
            for unit in range(width):
                state[unit] += memory[table[unit]]
            for address in range(len(kept)):
                kept[address] = own[address]
            step += 1


@kernel
def backward(
    program: Program,
    memory: Floats,
    adjoints: Floats,
    to_starts: Floats,
    reads: Offsets,
    lengths: Offsets,
    errors: Floats,
    tape: Floats,
) -> None:
    """From the adjoints of `forward`'s results, add up those of the constants and the starts."""
    own, to_own = memory[program.first :], adjoints[program.first :]
    width, step = errors.shape[1], len(reads)
    for trace in range(len(lengths) - 1, -1, -1):
        to_state = to_starts[trace]
        for _ in range(lengths[trace]):
            step -= 1
            kept, table = tape[step], program.tables[reads[step], -width:]
            for address in range(len(kept)):
                own[address], to_own[address] = kept[address], ZERO
            for unit in range(width):
                adjoints[table[unit]] += errors[step, unit]
            for unit in range(len(to_state)):
                adjoints[table[unit]] += to_state[unit]
            _step_back(program, reads[step], memory, adjoints)
            for unit in range(len(to_state)):
                to_state[unit] = to_own[unit]
