"""The names of the array types that kernels take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Words = NDArray[np.uint64]
Rows = tuple[Int64s, Int32s]  # a graph's `indptr` and `indices`

# Casts for kernels, typed loosely because numba treats their results as plain integers.
wide: Any = np.int64  # numba would compile a callee again for each literal and each integer width
flag: Any = np.bool_  # and again for a literal True or False
unsigned: Any = np.uint32  # an index of this type is not tested for counting from the end
