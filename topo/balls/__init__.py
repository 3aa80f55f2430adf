"""Balls (Definition 3.7) of every kind of graph, reading only the part that is needed."""

from topo.balls.taking import MAX_LAZY_VERTICES, ball, largest_ball

__all__ = ["MAX_LAZY_VERTICES", "ball", "largest_ball"]
