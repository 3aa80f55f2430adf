"""Balls (Definition 3.7) of every kind of graph, reading only the part that is needed."""

from topo.balls.reach import Reach
from topo.balls.sizes import ball_sizes
from topo.balls.taking import MAX_LAZY_VERTICES, ball, graph_and_root, largest_ball

__all__ = ["MAX_LAZY_VERTICES", "Reach", "ball", "ball_sizes", "graph_and_root", "largest_ball"]
