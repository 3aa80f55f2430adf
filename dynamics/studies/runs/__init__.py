"""Single runs of the dynamics, from given or sampled private signals."""

from dynamics.studies.runs.calls import play, play_many
from dynamics.studies.runs.result import Run

__all__ = ["Run", "play", "play_many"]
