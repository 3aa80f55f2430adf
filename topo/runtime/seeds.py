"""The meaning of every `rng` argument."""

import numpy as np

from topo.errors import whole_number

Seed = int | np.random.Generator | None


def generator(rng: Seed) -> np.random.Generator:
    """Return the generator itself, or a new one from this seed. `None` is the fixed seed 0."""
    if isinstance(rng, np.random.Generator):
        return rng
    return np.random.default_rng(0 if rng is None else whole_number(rng, "the seed"))
