"""The engines for coins and trembles, and for judging actions that were really played.

An agent's *view* is what it has played and seen. Each view has a *threshold*: the agent intends 1
with a signal above it, 0 below it, and is indifferent on it. Thresholds are values of z for a
non-atomic signal, and level numbers or halves between them for a finite one.

`own_past` gives the chance of an agent's own actions, given its thresholds. The chance of a
history is the product of those factors. `enumeration` lists all histories of a small graph, and
`elimination` sums the product over one agent's light cone. `judging` follows given games through
either.
"""

from dynamics.engines.views.engine import ELIMINATION, ENUMERATION, ViewEngine
from dynamics.engines.views.judging import IMPOSSIBLE, MISSING, OUT_OF_REACH, SCORED, Judge

__all__ = [
    "ELIMINATION",
    "ENUMERATION",
    "IMPOSSIBLE",
    "MISSING",
    "OUT_OF_REACH",
    "SCORED",
    "Judge",
    "ViewEngine",
]
