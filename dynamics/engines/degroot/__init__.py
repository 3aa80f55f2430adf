"""DeGroot averaging: average your belief with those of the agents you observe, and act on it.

The limit is the action on the limiting belief. `listing` plays every profile of a small graph,
`consensus` gives the limit of an undirected one, and `simulation` estimates the rest.
"""

from dynamics.engines.degroot.consensus import CONSENSUS
from dynamics.engines.degroot.listing import LISTING
from dynamics.engines.degroot.simulation import SIMULATION

__all__ = ["CONSENSUS", "LISTING", "SIMULATION"]
