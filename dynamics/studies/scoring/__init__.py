"""Observed play, scored against Bayes and against rules of thumb."""

from dynamics.studies.scoring.calls import score
from dynamics.studies.scoring.result import Scores
from dynamics.studies.scoring.summary import ScoreSummary

__all__ = ["ScoreSummary", "Scores", "score"]
