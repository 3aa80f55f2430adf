"""Proved lower bounds on the limit error, from *herds*: sets of signal vectors on which agents
all play one action from some round on. The manual's page on herds has the proofs."""

from dynamics.engines.herds.engine import BOX_HERDS, PUBLIC_HERDS, bound_limit
from dynamics.engines.herds.herd import Herd

__all__ = ["BOX_HERDS", "PUBLIC_HERDS", "Herd", "bound_limit"]
