"""Majority dynamics: from round 2 on, play what most of those you observe played last.

Where that never settles, the limit is the long-run average. `listing` plays every profile of a
small graph, `trees` passes messages where cones are trees, and `simulation` estimates the rest.
"""

from dynamics.engines.majority.listing import LISTING
from dynamics.engines.majority.simulation import SIMULATION
from dynamics.engines.majority.trees import TREES

__all__ = ["LISTING", "SIMULATION", "TREES"]
