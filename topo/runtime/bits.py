"""Operations on the bits of one machine word, for kernels."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from topo.runtime.arrays import wide
from topo.runtime.jit import kernel

_GOLDEN = np.uint64(0x9E37_79B9_7F4A_7C15)


@intrinsic  # type: ignore[untyped-decorator]
def popcount(context: Any, word: Any) -> Any:
    """Count the set bits. The result has the word's own type."""
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@kernel(inline=True)
def lowest_bit(word: int) -> int:
    """Return the place of the lowest set bit of a signed word."""
    return int(popcount(~word & (word - 1)))


@kernel
def random_word(seed: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return the next seed and 64 random bits, by the SplitMix64 generator."""
    following = seed + _GOLDEN
    bits = (following ^ (following >> np.uint64(30))) * np.uint64(0xBF58_476D_1CE4_E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D0_49BB_1331_11EB)
    return following, bits ^ (bits >> np.uint64(31))


@kernel
def mix(value: int) -> int:
    """Hash an integer to a signed word, in which every bit depends on all of the integer's."""
    mixed: int = wide(random_word(np.uint64(value))[1])
    return mixed
