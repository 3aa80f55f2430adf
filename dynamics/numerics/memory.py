"""Fast access to the rows of a large table in the scattered order of a graph's edges."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

AHEAD = 24  # edges between asking for a row and reading it
_LINE = 64


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Allocate an array that starts on a cache line, so that its rows straddle no more."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    room = np.empty(size + _LINE, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % _LINE)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """In a kernel, start fetching `array.flat[place]`. A place out of bounds is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, every_level, of_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, every_level, of_data])

    return types.void(array, types.intp), emit
