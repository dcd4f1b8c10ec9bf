"""Vectors as a Numba type, and the pieces from which kernels' vector instructions are built.

All is plain LLVM vector code, which compiles for any processor. Vectors of one type take +, -, * and, for floats, /.
Integers wrap around. Arrays are C-contiguous and indexed flat, without bounds checks.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

# An intrinsic is called without its first parameter, which type checkers cannot know.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))


class Vector(types.Type):
    """Lanes of float32 or of an unsigned integer type."""

    def __init__(self, lane: Any, bits: int = 256) -> None:
        self.lane, self.lanes = lane, bits // lane.bitwidth
        super().__init__(f"Vector({lane} x {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.lane).get_value_type(), vector.lanes))


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    type_callable(function)(lambda _: lambda a, b: a if isinstance(a, Vector) and a == b else None)

    @lower_builtin(function, Vector, Vector)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, "f" * (signature.return_type.lane == types.float32) + instruction)(*args)


for _name in ("add", "sub", "mul", "truediv"):
    _define_operator(getattr(operator, _name), _name.removeprefix("true"))


def call(builder: Any, name: str, result: Any, *args: Any, fastmath: tuple[str, ...] = ()) -> Any:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, fastmath=fastmath)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, kind: Any) -> Any:
    """A pointer to a `kind` that starts at `array[index]`."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(I32, len(lanes)), lanes))


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.VectorType(value.type, lanes)(ir.Undefined)
    return pick(builder, builder.insert_element(empty, value, I32(0)), [0] * lanes)


def fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """All lanes into one value, half by half."""
    while (half := vector.type.count // 2) > 0:
        vector = combine(*(pick(builder, vector, list(range(start, start + half))) for start in (0, half)))
    return builder.extract_element(vector, I32(0))
