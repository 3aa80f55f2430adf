"""What the engines that learn rules from sampled signals share: the bar, and when to stop.

An `Estimator` supplies a `Sampler`, which makes runs. The `ladder` asks it for runs of growing size
until their `figures` meet the `goals`, and `bars` extrapolates those to Bayesian agents.
"""

from dynamics.engines.extrapolation.bars import Record
from dynamics.engines.extrapolation.engine import Estimator
from dynamics.engines.extrapolation.figures import figures_of
from dynamics.engines.extrapolation.ladder import LADDER_RUNS, RUNS, Sampler

__all__ = ["LADDER_RUNS", "RUNS", "Estimator", "Record", "Sampler", "figures_of"]
