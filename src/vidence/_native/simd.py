"""Vectors as a Numba type, and the instructions on them that Numba has no words for.

All is LLVM vector code, which compiles for any little-endian processor. Vectors of one type take +, -, * and, for
floats, /. Integers wrap around. Arrays are C-contiguous and of any shape, and offsets count their elements, unchecked.
Only `dot_blocks` lets sums be reordered, so that no other result depends on how a loop is blocked.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target

LANES = 16
"""One cache line of float32."""
LINE = 8
"""One cache line of float64."""
MAX_TAG = 1023

# An intrinsic is called without its first parameter, which type checkers cannot know. Its body sees the types of the
# arguments, and the function that it hands to `_emit` sees their values.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_FLOAT = ir.FloatType()
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_I32, LANES)


def padded(count: int) -> int:
    """`count`, rounded up to whole vectors."""
    return -(-count // LANES) * LANES


class Vector(types.Type):
    """Lanes of float32 or of an unsigned integer type."""

    def __init__(self, lane: Any, bits: int) -> None:
        self.lane, self.lanes = lane, bits // lane.bitwidth
        super().__init__(f"Vector({lane} x {self.lanes})")


@extending.register_model(Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.lane).get_value_type(), vector.lanes))


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    extending.type_callable(function)(lambda _: lambda a, b: a if isinstance(a, Vector) and a == b else None)

    @extending.lower_builtin(function, Vector, Vector)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, "f" * (signature.return_type.lane == types.float32) + instruction)(*args)


for _name in ("add", "sub", "mul", "truediv"):
    _define_operator(getattr(operator, _name), _name.removeprefix("true"))


# The pieces that instructions are built from.


def _emit(signature: Any, build: Callable[..., Any]) -> tuple[Any, Callable[..., Any]]:
    """`build` takes LLVM's builder and the arguments, each array as a pointer to its data."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return build(builder, *values)

    return signature, generate


def _call(builder: Any, name: str, result: Any, *args: Any, fastmath: tuple[str, ...] = ()) -> Any:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, fastmath=fastmath)


def _read(builder: Any, data: Any, offset: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [offset]), kind.as_pointer()), align=1)


def _write(builder: Any, data: Any, offset: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(builder.gep(data, [offset]), value.type.as_pointer()), align=1)


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(lanes))(lanes))


def _broadcast(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.VectorType(value.type, lanes)(ir.Undefined)
    return _pick(builder, builder.insert_element(empty, value, _I32(0)), [0] * lanes)


def _fold(combine: Callable[..., Any], builder: Any, vector: Any) -> Any:
    """All lanes into one value, half by half."""
    while (half := vector.type.count // 2) > 0:
        vector = combine(builder, *(_pick(builder, vector, list(range(start, start + half))) for start in (0, half)))
    return builder.extract_element(vector, _I32(0))


def _choose(comparison: str, builder: Any, a: Any, b: Any) -> Any:
    compare = builder.fcmp_ordered if a.type.element == _FLOAT else builder.icmp_unsigned
    return builder.select(compare(comparison, a, b), a, b)


def _multiply_add(builder: Any, a: Any, b: Any, addend: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{a.type.count}f32", a.type, a, b, addend)


def _fits(array: Any, vector: Vector) -> bool:
    return array.layout == "C" and (array.dtype, vector.lane) in ((vector.lane,) * 2, (types.uint16, types.float32))


# Instructions for vectors of any width.


def vector_makers(bits: int, lane: Any = None) -> tuple[Any, Any, Any]:
    """`load`, `splat` and `splat_at` for vectors of this width. Without a `lane`, its type is that of the values."""

    @intrinsic
    def load(_: Any, array: Any, offset: Any) -> Any:
        """Lanes of float32 may also be read from uint16."""
        vector = Vector(lane or array.dtype, bits)

        def build(builder: Any, data: Any, start: Any) -> Any:
            values = _read(builder, data, start, ir.VectorType(data.type.pointee, vector.lanes))
            return values if array.dtype == vector.lane else builder.uitofp(values, ir.VectorType(_FLOAT, vector.lanes))

        return _emit(vector(array, types.int64), build) if _fits(array, vector) else None

    @intrinsic
    def splat(_: Any, value: Any) -> Any:
        """`value` in every lane."""
        vector = Vector(lane or value, bits)
        return _emit(vector(vector.lane), partial(_broadcast, lanes=vector.lanes))

    @intrinsic
    def splat_at(_: Any, array: Any, offset: Any) -> Any:
        """One element of `array` in every lane."""
        vector = Vector(array.dtype, bits)

        def build(builder: Any, data: Any, start: Any) -> Any:
            # The values are the same either way, but not the loops that LLVM makes of them: time a change here.
            if bits > 256:
                return _broadcast(builder, _read(builder, data, start, data.type.pointee), vector.lanes)
            return _pick(builder, _read(builder, data, start, ir.VectorType(data.type.pointee, 1)), [0] * vector.lanes)

        return _emit(vector(array, types.int64), build)

    return load, splat, splat_at


load, splat, splat_at = vector_makers(32 * LANES, types.float32)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Lanes of float32 from 0 to 65535 may also be rounded to uint16."""

    def build(builder: Any, data: Any, start: Any, values: Any) -> None:
        if array.dtype != vector.lane:
            values = builder.fadd(values, values.type([0.5] * vector.lanes))
            values = builder.fptosi(values, ir.VectorType(_I32, vector.lanes))
            values = builder.trunc(values, ir.VectorType(_I16, vector.lanes))
        _write(builder, data, start, values)

    return _emit(types.void(array, types.int64, vector), build) if _fits(array, vector) else None


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _emit(a(a, a), partial(_choose, "<"))


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _emit(a(a, a), partial(_choose, ">"))


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, addend: Any) -> Any:
    return _emit(a(a, a, a), _multiply_add)


@intrinsic
def absolute(_: Any, floats: Any) -> Any:
    return _emit(floats(floats), lambda builder, x: _call(builder, f"llvm.fabs.v{floats.lanes}f32", x.type, x))


@intrinsic
def lane_sum(_: Any, floats: Any) -> Any:
    return _emit(floats.lane(floats), partial(_fold, ir.IRBuilder.fadd))


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    return _emit(vector.lane(vector), partial(_fold, partial(_choose, ">")))


# For kernel SVMs, on LANES floats.


@intrinsic
def tagged(_: Any, floats: Any, offset: Any) -> Any:
    """Write each lane's position over its last ten bits, so that a maximum also says where it was found."""

    def build(builder: Any, values: Any, start: Any) -> Any:
        positions = builder.add(_broadcast(builder, builder.trunc(start, _I32), LANES), _INTS(list(range(LANES))))
        bits = builder.and_(builder.bitcast(values, _INTS), _INTS([~MAX_TAG] * LANES))
        return builder.bitcast(builder.or_(bits, positions), _FLOATS)

    return _emit(floats(floats, types.int64), build)


@intrinsic
def tag_of(_: Any, value: Any) -> Any:
    def build(builder: Any, scalar: Any) -> Any:
        return builder.zext(builder.and_(builder.bitcast(scalar, _I32), _I32(MAX_TAG)), _I64)

    return _emit(types.int64(types.float32), build)


@intrinsic
def power_of_two_less(_: Any, exponents: Any, shifts: Any) -> Any:
    """2^x - shift for -100 <= x <= 100 and a shift of 0 or 1, within 1e-6 of its own size."""
    rounder = _FLOATS([1.5 * 2**23] * LANES)  # adding it leaves the nearest whole number in the last bits
    # A least-squares fit to (2^f - 1) / f at the Chebyshev nodes of [-½, ½].
    polynomial = (1.54614475e-4, 1.33908674e-3, 9.61805667e-3, 5.55035710e-2, 2.40226509e-1, 6.93147188e-1)

    def build(builder: Any, values: Any, shift: Any) -> Any:
        rounded = builder.fadd(values, rounder)
        fraction = builder.fsub(values, builder.fsub(rounded, rounder))
        slope = _FLOATS([polynomial[0]] * LANES)
        for coefficient in polynomial[1:]:
            slope = _multiply_add(builder, slope, fraction, _FLOATS([coefficient] * LANES))
        exponent = builder.add(builder.bitcast(rounded, _INTS), _INTS([127] * LANES))
        whole_power = builder.bitcast(builder.shl(exponent, _INTS([23] * LANES)), _FLOATS)
        return _multiply_add(builder, builder.fmul(whole_power, fraction), slope, builder.fsub(whole_power, shift))

    return _emit(exponents(exponents, exponents), build)


# For the search of words, on 256 bits. These give the same bits on every processor.


@intrinsic
def byte_products(_: Any, unsigned: Any, signed: Any) -> Any:
    """In each 16-bit lane, u0 s0 + u1 s1 over its two bytes. The caller sees to it that this fits an int16."""
    kind = ir.VectorType(_I16, 16)

    def build(builder: Any, *args: Any) -> Any:
        if "+avx2" in cpu_target.target_context.codegen().magic_tuple()[2].split(","):
            as_bytes = [builder.bitcast(arg, ir.VectorType(_I8, 32)) for arg in args]
            return _call(builder, "llvm.x86.avx2.pmadd.ub.sw", kind, *as_bytes)
        u, s = (builder.bitcast(arg, kind) for arg in args)
        eight = kind([8] * kind.count)
        low = builder.mul(builder.lshr(builder.shl(u, eight), eight), builder.ashr(builder.shl(s, eight), eight))
        return builder.add(low, builder.mul(builder.lshr(u, eight), builder.ashr(s, eight)))

    return _emit(Vector(types.uint16, 256)(unsigned, signed), build)


@intrinsic
def at_most(_: Any, array: Any, offset: Any, limits: Any) -> Any:
    """A bit for each of 64 uint16 entries from `offset`: set where the entry is at most the limit of its lane."""

    def build(builder: Any, data: Any, start: Any, bounds: Any) -> Any:
        values = _read(builder, data, start, ir.VectorType(_I16, 64))
        bounds = _pick(builder, bounds, list(range(limits.lanes)) * (64 // limits.lanes))
        return builder.bitcast(builder.icmp_unsigned("<=", values, bounds), _I64)

    return _emit(types.int64(array, types.int64, limits), build)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return _emit(types.int64(types.int64), lambda builder, value: builder.cttz(value, cgutils.true_bit))


@intrinsic
def squared_distance(_: Any, a: Any, a_row: Any, b: Any, b_row: Any) -> Any:
    """Between a row of `a` and a row of `b`, which are uint8 with 128 columns."""

    def build(builder: Any, *args: Any) -> Any:
        def row(data: Any, index: Any) -> Any:
            values = _read(builder, data, builder.mul(index, _I64(128)), ir.VectorType(_I8, 128))
            return builder.zext(values, ir.VectorType(_I16, 128))

        gap = builder.sext(builder.sub(row(*args[:2]), row(*args[2:])), ir.VectorType(_I32, 128))
        return _call(builder, "llvm.vector.reduce.add.v128i32", _I32, builder.mul(gap, gap))

    return _emit(types.int32(a, types.int64, b, types.int64), build)


# For linear SVMs, on rows that are known by their addresses. A dense row's `columns` is None.


@intrinsic
def pointer(_: Any, address: Any, kind: Any) -> Any:
    """An address as a pointer to NumPy's `kind`, to be indexed like an array."""
    result = types.CPointer(kind.dtype)
    target = cpu_target.target_context.get_value_type(result)
    return _emit(result(types.int64, kind), lambda builder, number, _: builder.inttoptr(number, target))


@intrinsic
def dot_blocks(_: Any, values: Any, columns: Any, blocks: Any, vector: Any, next_values: Any, next_columns: Any) -> Any:
    """Σ values[j] · vector[columns[j]] over whole blocks of LANES values.

    Each step also asks for a line at the `next` addresses, so that the next row arrives while this one is summed.
    """
    column_bits = None if columns == types.none else columns.dtype.bitwidth

    def build(builder: Any, values: Any, columns: Any, blocks: Any, vector: Any, *following: Any) -> Any:
        sums = cgutils.alloca_once_value(builder, _FLOATS(None))
        with cgutils.for_range(builder, blocks) as loop:
            first = builder.mul(loop.index, _I64(LANES))
            _prefetch(builder, following[0], first, 4)
            if column_bits is None:
                factors = _read(builder, vector, first, _FLOATS)
            else:
                _prefetch(builder, following[1], first, column_bits // 8)
                factors = _gather(builder, vector, builder.gep(columns, [first]), column_bits)
            terms = builder.fmul(_read(builder, values, first, _FLOATS), factors, flags=["contract"])
            builder.store(builder.fadd(builder.load(sums), terms, flags=["contract"]), sums)
        reduce = f"llvm.vector.reduce.fadd.v{LANES}f32"
        return _call(builder, reduce, _FLOAT, _FLOAT(0), builder.load(sums), fastmath=("reassoc",))

    return _emit(types.float32(values, columns, types.int64, vector, types.int64, types.int64), build)


@intrinsic
def weigh_lines(_: Any, values: Any, columns: Any, length: Any, table: Any, result: Any) -> Any:
    """result = Σ values[j] · table[columns[j]] in float64, for lines of LINE entries, all summed alike."""
    doubles, is_dense = ir.VectorType(ir.DoubleType(), LINE), columns == types.none

    def build(builder: Any, values: Any, columns: Any, length: Any, table: Any, result: Any) -> None:
        sums = cgutils.alloca_once_value(builder, doubles(None))
        with cgutils.for_range(builder, length) as loop:
            line = loop.index if is_dense else builder.zext(builder.load(builder.gep(columns, [loop.index])), _I64)
            value = builder.fpext(_read(builder, values, loop.index, _FLOAT), ir.DoubleType())
            factors = _broadcast(builder, value, LINE)
            terms = builder.fmul(factors, _read(builder, table, builder.mul(line, _I64(LINE)), doubles))
            builder.store(builder.fadd(builder.load(sums), terms), sums)
        _write(builder, result, _I64(0), builder.load(sums))

    return _emit(types.void(values, columns, types.int64, table, result), build)


def _gather(builder: Any, vector: Any, columns: Any, column_bits: int) -> Any:
    # Loads are the bottleneck, so columns are read 64 bits at a time. Gather instructions are slower on many CPUs.
    per_word = 64 // column_bits
    gathered = _FLOATS(ir.Undefined)
    for first in range(0, LANES, per_word):
        word = _read(builder, columns, _I64(first), _I64)
        for lane in range(per_word):
            column = builder.and_(builder.lshr(word, _I64(lane * column_bits)), _I64(2**column_bits - 1))
            gathered = builder.insert_element(gathered, _read(builder, vector, column, _FLOAT), _I32(first + lane))
    return gathered


def _prefetch(builder: Any, address: Any, position: Any, item_bytes: int) -> None:
    line = builder.inttoptr(builder.add(address, builder.mul(position, _I64(item_bytes))), cgutils.voidptr_t)
    for_reading, into_outer_caches, as_data = _I32(0), _I32(2), _I32(1)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, for_reading, into_outer_caches, as_data)
