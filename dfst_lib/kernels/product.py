"""One vectorised matrix product, from which all the CPU kernels are built.

Every operand is addressed through tables of offsets, so the same code multiplies rows that are
scattered through memory, gathers along the summed axis, and reads its left operand transposed.
It is written as LLVM vectors, which LLVM maps to whatever the CPU has. Numba's own loops
keep no tile of sums in registers, and a BLAS call costs more than these small products.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 16
FLOAT, INDEX, INT32 = ir.FloatType(), ir.IntType(64), ir.IntType(32)
VECTOR = ir.VectorType(FLOAT, LANES)
#: The floats in a register, and the (rows, registers a row) of a tile, whose sums must all stay in
#: registers. The first tile with enough rows is used, or else the last. No choice changes a result.
WIDE_TILES = 16, [(6, 4)]  # for AVX-512
NARROW_TILES = 8, [(2, 6), (4, 3)]

Floats = NDArray[np.float32]
Offsets = NDArray[np.int64]


def padded(size: int) -> int:
    """`size` rounded up to whole vectors."""
    return -(-size // LANES) * LANES


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    count = int(np.prod(shape))
    memory = np.zeros(count + LANES, dtype=np.float32)
    skip = -memory.ctypes.data // 4 % LANES
    return memory[skip : skip + count].reshape(shape)


def product_reference(
    out: Floats,
    out_rows: Offsets,
    left: Floats,
    left_rows: Offsets,
    left_terms: Offsets,
    right: Floats,
    right_terms: Offsets,
    width: int,
    add: bool,
) -> None:
    """What `product` computes. Offsets count floats."""
    for out_row, left_row in zip(out_rows, left_rows, strict=False):
        total = out.reshape(-1)[out_row : out_row + width]
        if not add:
            total[:] = 0
        for left_term, right_term in zip(left_terms, right_terms, strict=False):
            total += left.flat[left_row + left_term] * right.flat[right_term : right_term + width]


def declare(module: Any, name: str, result: Any, *arguments: Any) -> Any:
    return cgutils.get_or_insert_function(module, ir.FunctionType(result, arguments), name)


def _at(builder: Any, base: Any, offset: Any) -> Any:
    return builder.gep(base, [INDEX(offset) if isinstance(offset, int) else offset], inbounds=True)


def splat(builder: Any, value: Any, lanes: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    first = builder.insert_element(empty, value, INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(INT32, lanes), None))


def _emit_tile(builder: Any, rows: int, vectors: int, lanes: int, operands: list[Any]) -> None:
    """Emit the product for `rows` rows and `vectors` vectors, with every sum in a register."""
    out, out_rows, left, left_rows, left_terms, right, right_terms, terms, add = operands
    kind = ir.VectorType(FLOAT, lanes)
    fma = declare(builder.module, f"llvm.fmuladd.v{lanes}f32", kind, kind, kind, kind)

    def vector_at(base: Any, index: int) -> Any:
        return builder.bitcast(_at(builder, base, index * lanes), kind.as_pointer())

    def look_up(base: Any, table: Any, index: Any) -> Any:
        return _at(builder, base, builder.load(_at(builder, table, index)))

    lefts = [look_up(left, left_rows, row) for row in range(rows)]
    tile = [(row, vector) for row in range(rows) for vector in range(vectors)]
    sums = {cell: cgutils.alloca_once_value(builder, kind(None)) for cell in tile}
    with cgutils.for_range(builder, terms) as loop:
        line = look_up(right, right_terms, loop.index)
        factors = [builder.load(vector_at(line, v), align=4) for v in range(vectors)]
        for row, start in enumerate(lefts):
            scale = splat(builder, builder.load(look_up(start, left_terms, loop.index)), lanes)
            for vector, factor in enumerate(factors):
                total = sums[row, vector]
                builder.store(builder.call(fma, [scale, factor, builder.load(total)]), total)
    outs = [look_up(out, out_rows, row) for row in range(rows)]
    targets = {cell: vector_at(outs[cell[0]], cell[1]) for cell in tile}
    with builder.if_then(add):
        for cell, total in sums.items():
            before = builder.load(targets[cell], align=4)
            builder.store(builder.fadd(before, builder.load(total)), total)
    for cell, total in sums.items():
        builder.store(builder.load(total), targets[cell], align=4)


def _emit_product(function: Any, lanes: int, tiles: list[tuple[int, int]]) -> None:
    """Emit the choice of a tile, by the number of rows."""
    builder, rows = ir.IRBuilder(function.append_basic_block()), function.args[7]
    for tile in tiles[:-1]:
        with builder.if_then(builder.icmp_signed("<=", rows, INDEX(tile[0]))):
            _emit_cover(builder, lanes, *tile)
    _emit_cover(builder, lanes, *tiles[-1])


def _emit_cover(builder: Any, lanes: int, most_rows: int, most_vectors: int) -> None:
    """Emit the loops that cover the result with tiles, and a switch over the tiles' shapes."""
    out, out_rows, left, left_rows, left_terms, right, right_terms = builder.function.args[:7]
    rows, terms, width, add = builder.function.args[7:]

    def at_most(start: Any, stop: Any, most: int) -> Any:
        rest = builder.sub(stop, start)
        return builder.select(builder.icmp_signed("<", rest, INDEX(most)), rest, INDEX(most))

    stride = most_vectors * lanes
    with (
        cgutils.for_range_slice(builder, INDEX(0), width, INDEX(stride)) as (column, _),
        cgutils.for_range_slice(builder, INDEX(0), rows, INDEX(most_rows)) as (row, _),
    ):
        operands = [
            *(_at(builder, out, column), _at(builder, out_rows, row)),
            *(left, _at(builder, left_rows, row), left_terms),
            *(_at(builder, right, column), right_terms, terms, add),
        ]
        columns = builder.add(at_most(column, width, stride), INDEX(lanes - 1))
        vectors = builder.udiv(columns, INDEX(lanes))
        shape = builder.add(builder.mul(vectors, INDEX(most_rows)), at_most(row, rows, most_rows))
        done = builder.append_basic_block()
        switch = builder.switch(shape, done)
        for tile_vectors in range(1, most_vectors + 1):
            for tile_rows in range(1, most_rows + 1):
                case = builder.append_basic_block()
                switch.add_case(INDEX(tile_vectors * most_rows + tile_rows), case)
                builder.position_at_end(case)
                _emit_tile(builder, tile_rows, tile_vectors, lanes, operands)
                builder.branch(done)
        builder.position_at_end(done)
    builder.ret_void()


@intrinsic
def product(
    _: Any,
    out: Any,
    out_rows: Any,
    left: Any,
    left_rows: Any,
    left_terms: Any,
    right: Any,
    right_terms: Any,
    width: Any,
    add: Any,
) -> Any:
    """`product_reference` for compiled code. It checks no bounds.

    `out_rows` sets the number of rows, and `left_terms` the number of terms in each sum. It works
    in whole registers, so it may go on past `width`, as far as `padded(width)`.
    """
    arrays = out, out_rows, left, left_rows, left_terms, right, right_terms
    for array, is_data in zip(arrays, (1, 0, 1, 0, 0, 1, 0), strict=True):
        if array.layout != "C" or array.dtype != (types.float32 if is_data else types.int64):
            return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        views = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(arrays, values, strict=False)
        ]
        arguments = [*(view.data for view in views), views[1].nitems, views[4].nitems, *values[7:]]
        function = declare(
            builder.module, "dfst_product", ir.VoidType(), *(value.type for value in arguments)
        )
        if function.is_declaration:
            function.linkage = "internal"
            function.attributes.add("noinline")
            wide = "+avx512f" in context.codegen().magic_tuple()[2]
            _emit_product(function, *(WIDE_TILES if wide else NARROW_TILES))
        builder.call(function, arguments)

    return types.void(*arrays, types.int64, types.boolean), emit
