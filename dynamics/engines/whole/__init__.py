"""The whole-graph engine: every signal vector at once, grouped in boxes that share a history."""

from dynamics.engines.whole.engine import WHOLE, may_fit, most_agents, sure_agents
from dynamics.engines.whole.estimates import MAX_ESTIMATED_AGENTS, RESAMPLING, estimate
from dynamics.engines.whole.finite.batches import Batch, batch
from dynamics.engines.whole.finite.optimal import OptimalSets, optimal_sets
from dynamics.engines.whole.forecast import graph_cost
from dynamics.engines.whole.game import METHOD
from dynamics.engines.whole.histories import Boxes, boxes, replay
from dynamics.engines.whole.rounds import run

__all__ = [
    "MAX_ESTIMATED_AGENTS",
    "METHOD",
    "RESAMPLING",
    "WHOLE",
    "Batch",
    "Boxes",
    "OptimalSets",
    "batch",
    "boxes",
    "estimate",
    "graph_cost",
    "may_fit",
    "most_agents",
    "optimal_sets",
    "replay",
    "run",
    "sure_agents",
]
