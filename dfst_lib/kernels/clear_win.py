"""A vectorised test that a step went as the expert's did, which spares an argmax at most steps."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dfst_lib.grid.table import MOVES
from dfst_lib.kernels.product import INDEX, INT32, LANES, VECTOR, Floats, declare, splat

SAFE_EXPONENT = 20
#: While a state's largest entry is between these, it is in no danger of underflow or overflow.
SMALLEST, LARGEST = 2.0**-SAFE_EXPONENT, 2.0**SAFE_EXPONENT


def clear_win_reference(row: Floats, hidden: int, symbols: int, write: int, move: int) -> bool:
    """In a row of [state | write scores | move scores], are `write` and `move` each strictly the
    best, and is the state's size safe?"""
    state, writes, moves, _ = np.split(row, np.cumsum([hidden, symbols, len(MOVES)]))
    beaten = (writes < writes[write]).sum() + (moves < moves[move]).sum()
    return bool(beaten == symbols + len(MOVES) - 2 and SMALLEST < np.abs(state).max() < LARGEST)


@intrinsic
def clear_win(
    _: Any, values: Any, start: Any, hidden: Any, symbols: Any, write: Any, move: Any
) -> Any:
    """`clear_win_reference` on the padded row at `values[start:]`, for compiled code."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, hidden, symbols, write, move = arguments[1:]
        row = builder.gep(context.make_array(values)(context, builder, arguments[0]).data, [start])
        first_move = builder.add(hidden, symbols)
        end = builder.add(first_move, INDEX(len(MOVES)))
        best_write, best_move = (
            splat(builder, builder.load(builder.gep(row, [builder.add(first, index)])))
            for first, index in ((hidden, write), (first_move, move))
        )
        bits, numbers = ir.IntType(LANES), ir.VectorType(INT32, LANES)(list(range(LANES)))
        absolute = declare(builder.module, f"llvm.fabs.v{LANES}f32", VECTOR, VECTOR)
        below = cgutils.alloca_once_value(builder, INDEX(0))  # entries under their bound
        alive = cgutils.alloca_once_value(builder, bits(0))
        with cgutils.for_range_slice(builder, INDEX(0), end, INDEX(LANES)) as (offset, _):
            pointer = builder.bitcast(builder.gep(row, [offset]), VECTOR.as_pointer())
            entries = builder.load(pointer, align=4)
            indices = builder.add(splat(builder, builder.trunc(offset, INT32)), numbers)
            is_state, is_not_move, is_used = (
                builder.icmp_signed("<", indices, splat(builder, builder.trunc(limit, INT32)))
                for limit in (hidden, first_move, end)
            )
            entries = builder.select(is_state, builder.call(absolute, [entries]), entries)
            bounds = builder.select(is_not_move, best_write, best_move)
            bounds = builder.select(is_state, VECTOR([LARGEST] * LANES), bounds)
            under = builder.and_(is_used, builder.fcmp_ordered("<", entries, bounds))
            count = builder.zext(builder.ctpop(builder.bitcast(under, bits)), INDEX)
            builder.store(builder.add(builder.load(below), count), below)
            large = builder.fcmp_ordered(">", entries, VECTOR([SMALLEST] * LANES))
            large = builder.bitcast(builder.and_(is_state, large), bits)
            builder.store(builder.or_(builder.load(alive), large), alive)
        all_but_two = builder.icmp_signed("==", builder.load(below), builder.sub(end, INDEX(2)))
        return builder.and_(all_but_two, builder.icmp_unsigned("!=", builder.load(alive), bits(0)))

    return types.boolean(values, *[types.int64] * 5), emit
