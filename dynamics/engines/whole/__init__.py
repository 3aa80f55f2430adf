"""The whole-graph engine: every signal vector at once, grouped in boxes that share a history."""

from dynamics.engines.whole.batches import Batch, batch
from dynamics.engines.whole.histories import Boxes, Replay, boxes, replay
from dynamics.engines.whole.rounds import cost, run

__all__ = ["Batch", "Boxes", "Replay", "batch", "boxes", "cost", "replay", "run"]
