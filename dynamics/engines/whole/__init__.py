"""The whole-graph engine: every signal vector at once, grouped in boxes that share a history."""

from dynamics.engines.whole.batches import Batch, batch
from dynamics.engines.whole.estimates import MAX_ESTIMATED_AGENTS, estimate
from dynamics.engines.whole.game import METHOD
from dynamics.engines.whole.histories import Boxes, Replay, boxes, replay
from dynamics.engines.whole.optimal import OptimalSets, optimal_sets
from dynamics.engines.whole.rounds import cost, run

__all__ = [
    "MAX_ESTIMATED_AGENTS",
    "METHOD",
    "Batch",
    "Boxes",
    "OptimalSets",
    "Replay",
    "batch",
    "boxes",
    "cost",
    "estimate",
    "optimal_sets",
    "replay",
    "run",
]
