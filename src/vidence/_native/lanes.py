"""Sixteen float32 values as one Numba type, with the operations that the kernel machines need.

LLVM maps the type to the vector registers of any CPU. No operation is reordered, so a result never depends on how a
loop is blocked. Offsets count elements from the start of a C-contiguous array of any shape, and are not checked.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types

from vidence._native.simd import I16, I32, Vector, address, broadcast, call, fold, intrinsic

LANES = 16
MAX_TAG = 1023

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(I32, LANES)
_LANES = Vector(types.float32, 32 * LANES)


def _emit(signature: Any, build: Callable[..., Any]) -> tuple[Any, Callable[..., Any]]:
    return signature, lambda context, builder, _, arguments: build(context, builder, *arguments)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    kind = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
    return address(context, builder, array_type, array, offset, kind)


def _is_storage(array: Any) -> bool:
    return array.layout == "C" and array.dtype in (types.float32, types.uint16)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _multiply_add(builder: Any, *operands: Any) -> Any:
    return call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOATS, *operands)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """Read float32 or uint16 values."""

    def build(context: Any, builder: Any, data: Any, start: Any) -> Any:
        values = builder.load(_address(context, builder, array, data, start), align=2)
        return builder.uitofp(values, _FLOATS) if array.dtype == types.uint16 else values

    return _emit(_LANES(array, types.intp), build) if _is_storage(array) else None


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write float32 values, or values from 0 to 65535 rounded to uint16."""

    def build(context: Any, builder: Any, data: Any, start: Any, values: Any) -> None:
        if array.dtype == types.uint16:
            values = builder.fptosi(builder.fadd(values, _FLOATS([0.5] * LANES)), _INTS)
            values = builder.trunc(values, ir.VectorType(I16, LANES))
        builder.store(values, _address(context, builder, array, data, start), align=2)

    return _emit(types.void(array, types.intp, _LANES), build) if _is_storage(array) else None


@intrinsic
def splat(_: Any, value: Any) -> Any:
    return _emit(_LANES(types.float32), lambda _, builder, scalar: broadcast(builder, scalar, LANES))


@intrinsic
def splat_at(_: Any, array: Any, offset: Any) -> Any:
    """One element of a float32 array in every lane."""

    def build(context: Any, builder: Any, data: Any, start: Any) -> Any:
        return broadcast(builder, builder.load(address(context, builder, array, data, start, ir.FloatType())), LANES)

    return _emit(_LANES(array, types.intp), build)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    return _emit(_LANES(_LANES, _LANES, _LANES), lambda _, builder, *operands: _multiply_add(builder, *operands))


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    return _emit(_LANES(_LANES, _LANES), lambda _, builder, a, b: _larger(builder, a, b))


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    return _emit(types.float32(_LANES), lambda _, builder, values: fold(builder, values, partial(_larger, builder)))


@intrinsic
def tagged(_: Any, lanes: Any, offset: Any) -> Any:
    """Write each lane's position over its last ten bits, so that a maximum also says where it was found."""

    def build(_: Any, builder: Any, values: Any, start: Any) -> Any:
        positions = builder.add(broadcast(builder, builder.trunc(start, I32), LANES), _INTS(list(range(LANES))))
        bits = builder.and_(builder.bitcast(values, _INTS), _INTS([~MAX_TAG] * LANES))
        return builder.bitcast(builder.or_(bits, positions), _FLOATS)

    return _emit(_LANES(_LANES, types.intp), build)


@intrinsic
def tag_of(_: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, scalar: Any) -> Any:
        tag = builder.and_(builder.bitcast(scalar, I32), I32(MAX_TAG))
        return builder.zext(tag, context.get_value_type(types.intp))

    return _emit(types.intp(types.float32), build)


@intrinsic
def power_of_two_less(_: Any, exponents: Any, shifts: Any) -> Any:
    """2^x - shift for -100 <= x <= 100 and a shift of 0 or 1, within 1e-6 of its own size."""
    rounder = _FLOATS([1.5 * 2**23] * LANES)  # adding it leaves the nearest whole number in the last bits
    # A least-squares fit to (2^f - 1) / f at the Chebyshev nodes of [-½, ½].
    polynomial = (1.54614475e-4, 1.33908674e-3, 9.61805667e-3, 5.55035710e-2, 2.40226509e-1, 6.93147188e-1)

    def build(_: Any, builder: Any, values: Any, shift: Any) -> Any:
        rounded = builder.fadd(values, rounder)
        fraction = builder.fsub(values, builder.fsub(rounded, rounder))
        slope = _FLOATS([polynomial[0]] * LANES)
        for coefficient in polynomial[1:]:
            slope = _multiply_add(builder, slope, fraction, _FLOATS([coefficient] * LANES))
        exponent = builder.add(builder.bitcast(rounded, _INTS), _INTS([127] * LANES))
        whole_power = builder.bitcast(builder.shl(exponent, _INTS([23] * LANES)), _FLOATS)
        return _multiply_add(builder, builder.fmul(whole_power, fraction), slope, builder.fsub(whole_power, shift))

    return _emit(_LANES(_LANES, _LANES), build)


def padded(count: int) -> int:
    """`count`, rounded up to whole vectors."""
    return -(-count // LANES) * LANES
