"""What is known of an error at any size: closed forms, and proved intervals."""

from dynamics.engines.bounds.first_rounds import CLOSED_FORM, first_error, round_two
from dynamics.engines.bounds.intervals import BOUNDS, SURE_LEARNING, least_in_reach
from dynamics.engines.bounds.pooling import POOLING, pooled, tail_start

__all__ = [
    "BOUNDS",
    "CLOSED_FORM",
    "POOLING",
    "SURE_LEARNING",
    "first_error",
    "least_in_reach",
    "pooled",
    "round_two",
    "tail_start",
]
