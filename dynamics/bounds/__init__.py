"""What is known of an error at any size: closed forms, and proved intervals."""

from dynamics.bounds.first_rounds import round_two
from dynamics.bounds.intervals import limit_intervals, round_intervals
from dynamics.bounds.pooling import pooled
from dynamics.bounds.reach import ball_sizes, reach_sizes

__all__ = ["ball_sizes", "limit_intervals", "pooled", "reach_sizes", "round_intervals", "round_two"]
