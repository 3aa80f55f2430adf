"""Majority dynamics: from round 2 on, play what most of those you observe played last.

Under `"majority-self"` an agent's own last action votes too. Where the actions never settle, the
limit is the long-run average. `listing` plays every profile of a small graph, and `chain` does so
where agents differ or act at random. `trees` passes messages where cones are trees, and
`simulation` estimates the rest.
"""

from dynamics.engines.majority.ballots import intentions
from dynamics.engines.majority.chain import CHAIN
from dynamics.engines.majority.listing import LISTING
from dynamics.engines.majority.simulation import SIMULATION
from dynamics.engines.majority.trees import TREES

__all__ = ["CHAIN", "LISTING", "SIMULATION", "TREES", "intentions"]
