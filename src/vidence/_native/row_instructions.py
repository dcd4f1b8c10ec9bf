"""The instructions behind `rows` that Numba has no words for. LLVM lowers them for any little-endian CPU."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from vidence._native.simd import I32, I64, broadcast, call, intrinsic

BLOCK = 16
"""Values per step: one cache line of float32."""
LINE = 8
"""Models per pass over the frames: one cache line of float64."""

_FLOAT = ir.FloatType()
_FLOATS = ir.VectorType(_FLOAT, BLOCK)


@intrinsic
def pointer(_context: Any, address: Any, kind: Any) -> Any:
    """An address as a pointer to NumPy's `kind`, to be indexed like an array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(kind.dtype)(types.int64, kind), generate


@intrinsic
def dot_blocks(
    _context: Any, values: Any, columns: Any, blocks: Any, vector: Any, next_values: Any, next_columns: Any
) -> Any:
    """Σ values[j] · vector[columns[j]] over whole blocks, or Σ values[j] · vector[j] if `columns` is None.

    Each step also asks for a line at the `next` addresses, so that the next row arrives while this one is summed.
    """
    column_bits = None if columns == types.none else columns.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, columns, blocks, vector, next_values, next_columns = arguments
        vector = context.make_array(signature.args[3])(context, builder, vector).data
        sums = cgutils.alloca_once_value(builder, _FLOATS(None))
        with cgutils.for_range(builder, blocks) as loop:
            first = builder.mul(loop.index, I64(BLOCK))
            _prefetch(builder, next_values, first, 4)
            if column_bits is None:
                factors = _load(builder, vector, first, _FLOATS)
            else:
                _prefetch(builder, next_columns, first, column_bits // 8)
                factors = _gather(builder, vector, builder.gep(columns, [first]), column_bits)
            terms = builder.fmul(_load(builder, values, first, _FLOATS), factors, flags=["contract"])
            builder.store(builder.fadd(builder.load(sums), terms, flags=["contract"]), sums)
        reduce = f"llvm.vector.reduce.fadd.v{BLOCK}f32"
        return call(builder, reduce, _FLOAT, _FLOAT(0), builder.load(sums), fastmath=("reassoc",))

    return types.float32(values, columns, types.int64, vector, types.int64, types.int64), generate


@intrinsic
def weigh_lines(_context: Any, values: Any, columns: Any, length: Any, table: Any, result: Any) -> Any:
    """result = Σ values[j] · table[columns[j]] in float64, for lines of `LINE` entries, all summed alike."""
    doubles = ir.VectorType(ir.DoubleType(), LINE)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, columns, length = arguments[:3]
        table, result = (context.make_array(signature.args[n])(context, builder, arguments[n]).data for n in (3, 4))
        sums = cgutils.alloca_once_value(builder, doubles(None))
        with cgutils.for_range(builder, length) as loop:
            line = loop.index
            if signature.args[1] != types.none:
                line = builder.zext(builder.load(builder.gep(columns, [line])), I64)
            value = builder.fpext(_load(builder, values, loop.index, _FLOAT), ir.DoubleType())
            factors = broadcast(builder, value, LINE)
            terms = builder.fmul(factors, _load(builder, table, builder.mul(line, I64(LINE)), doubles))
            builder.store(builder.fadd(builder.load(sums), terms), sums)
        builder.store(builder.load(sums), builder.bitcast(result, doubles.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.void(values, columns, types.int64, table, result), generate


def _load(builder: Any, array: Any, position: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(array, [position]), kind.as_pointer()), align=1)


def _gather(builder: Any, vector: Any, columns: Any, column_bits: int) -> Any:
    # Loads are the bottleneck, so columns are read 64 bits at a time. Gather instructions are slower on many CPUs.
    per_word = 64 // column_bits
    gathered = _FLOATS(ir.Undefined)
    for first in range(0, BLOCK, per_word):
        word = _load(builder, columns, I64(first), I64)
        for lane in range(per_word):
            column = builder.and_(builder.lshr(word, I64(lane * column_bits)), I64(2**column_bits - 1))
            gathered = builder.insert_element(gathered, _load(builder, vector, column, _FLOAT), I32(first + lane))
    return gathered


def _prefetch(builder: Any, address: Any, position: Any, item_bytes: int) -> None:
    line = builder.inttoptr(builder.add(address, builder.mul(position, I64(item_bytes))), cgutils.voidptr_t)
    for_reading, into_outer_caches, as_data = I32(0), I32(2), I32(1)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), line, for_reading, into_outer_caches, as_data)
