"""Sixteen numbers as one value in a kernel, so that sums over a row stay in vector registers.

The compiler's own vectoriser pays for set-up on every loop, which is most of the cost of a loop
this short. Floats are held as float64 and integers as uint64.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 16


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, floats: bool) -> None:
        self.floats = floats
        self.scalar = types.float64 if floats else types.uint64
        self.vector = ir.VectorType(ir.DoubleType() if floats else ir.IntType(64), LANES)
        super().__init__(f"Lanes({self.scalar})")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _row(context: Any, builder: Any, array: Any, arguments: Any) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    vector = ir.VectorType(context.get_data_type(array.dtype), LANES)
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer()), vector


def _load(typing: Any, array: Any, place: Any) -> Any:
    """Read `array.flat[place : place + LANES]`, unchecked."""
    lanes = _Lanes(array.dtype == types.float64)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, stored = _row(context, builder, array, arguments)
        loaded = builder.load(address, align=4, typ=stored)
        return loaded if stored == lanes.vector else builder.zext(loaded, lanes.vector)

    return lanes(array, types.intp), emit


def _store(typing: Any, array: Any, place: Any, lanes: Any) -> Any:
    """Write `array.flat[place : place + LANES]`, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        (address, stored), value = _row(context, builder, array, arguments), arguments[2]
        builder.store(value if lanes.floats else builder.trunc(value, stored), address, align=4)

    return types.void(array, types.intp, lanes), emit


def _lanewise(operation: Callable[[Any, Any, Any, bool], Any], compares: bool = False) -> Any:
    """Make an operation on lanes and either more lanes or a number. A comparison gives bits."""

    def typed(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            ours, theirs = arguments
            if right != left:
                one = builder.insert_element(left.vector(None), theirs, ir.IntType(32)(0))
                theirs = builder.shuffle_vector(
                    one, one, ir.VectorType(ir.IntType(32), LANES)(None)
                )
            result = operation(builder, ours, theirs, left.floats)
            if compares:
                return builder.zext(builder.bitcast(result, ir.IntType(LANES)), ir.IntType(64))
            return result

        return (types.uint64 if compares else left)(
            left, left if right == left else left.scalar
        ), emit

    return intrinsic(typed)


load, store = intrinsic(_load), intrinsic(_store)
plus = _lanewise(lambda builder, a, b, floats: (builder.fadd if floats else builder.add)(a, b))
times = _lanewise(lambda builder, a, b, floats: (builder.fmul if floats else builder.mul)(a, b))
masked = _lanewise(lambda builder, a, b, floats: builder.and_(a, b))
shifted = _lanewise(lambda builder, a, b, floats: builder.lshr(a, b))
above = _lanewise(lambda builder, a, b, floats: builder.fcmp_ordered(">", a, b), compares=True)
below = _lanewise(lambda builder, a, b, floats: builder.fcmp_ordered("<", a, b), compares=True)
equal = _lanewise(lambda builder, a, b, floats: builder.icmp_unsigned("==", a, b), compares=True)
