"""The 256-bit vector instructions of dense SIFT and the word search. They give the same bits on every processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from vidence._native.simd import I8, I16, I32, I64, Vector, address, broadcast, call, fold, intrinsic, pick


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    compare = builder.icmp_unsigned if isinstance(a.type.element, ir.IntType) else builder.fcmp_ordered
    return builder.select(compare("<", a, b), a, b)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        return builder.load(address(context, builder, array, args[0], args[1], kind), align=1)

    return Vector(array.dtype)(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], address(context, builder, array, args[0], args[1], args[2].type), align=1)

    return types.void(array, types.int64, Vector(array.dtype)), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return broadcast(builder, args[0], signature.return_type.lanes)

    return Vector(value)(value), emit


@intrinsic
def load_splat(_: Any, array: Any, index: Any) -> Any:
    """One entry of `array` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        single = ir.VectorType(context.get_value_type(array.dtype), 1)
        value = builder.load(address(context, builder, array, args[0], args[1], single), align=1)
        return pick(builder, value, [0] * signature.return_type.lanes)

    return Vector(array.dtype)(array, types.int64), emit


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), lambda context, builder, signature, args: _lesser(builder, *args)


@intrinsic
def absolute(_: Any, floats: Any) -> Any:
    return floats(floats), lambda context, builder, signature, args: call(
        builder, "llvm.fabs.v8f32", args[0].type, args[0]
    )


@intrinsic
def lane_sum(_: Any, floats: Any) -> Any:
    return floats.lane(floats), lambda context, builder, signature, args: fold(builder, args[0], builder.fadd)


@intrinsic
def byte_products(_: Any, unsigned: Any, signed: Any) -> Any:
    """In each 16-bit lane, u0 s0 + u1 s1 over its two bytes. The caller sees to it that this fits an int16."""
    result = Vector(types.uint16)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(result)
        if "+avx2" in context.codegen().magic_tuple()[2].split(","):
            as_bytes = [builder.bitcast(arg, ir.VectorType(I8, 32)) for arg in args]
            return call(builder, "llvm.x86.avx2.pmadd.ub.sw", kind, *as_bytes)
        u, s = (builder.bitcast(arg, kind) for arg in args)
        eight = kind([8] * kind.count)
        low = builder.mul(builder.lshr(builder.shl(u, eight), eight), builder.ashr(builder.shl(s, eight), eight))
        return builder.add(low, builder.mul(builder.lshr(u, eight), builder.ashr(s, eight)))

    return result(unsigned, signed), emit


@intrinsic
def at_most(_: Any, array: Any, index: Any, limits: Any) -> Any:
    """A bit for each of 64 uint16 entries from `index`: set where the entry is at most the limit of its lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(address(context, builder, array, args[0], args[1], ir.VectorType(I16, 64)), align=1)
        bounds = pick(builder, args[2], list(range(limits.lanes)) * (64 // limits.lanes))
        return builder.bitcast(builder.icmp_unsigned("<=", values, bounds), I64)

    return types.int64(array, types.int64, limits), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def squared_distance(_: Any, a: Any, a_row: Any, b: Any, b_row: Any) -> Any:
    """Between a row of `a` and a row of `b`, which are uint8 with 128 columns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def row(array_type: Any, array: Any, index: Any) -> Any:
            start = address(context, builder, array_type, array, builder.mul(index, I64(128)), ir.VectorType(I8, 128))
            return builder.zext(builder.load(start, align=1), ir.VectorType(I16, 128))

        gap = builder.sext(builder.sub(row(a, *args[:2]), row(b, *args[2:])), ir.VectorType(I32, 128))
        return call(builder, "llvm.vector.reduce.add.v128i32", I32, builder.mul(gap, gap))

    return types.int32(a, types.int64, b, types.int64), emit
