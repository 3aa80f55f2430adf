"""The sampling engine: estimates of the Bayesian model itself, on graphs of any shape.

A run (`runs`) learns each agent's rule round by round. It draws `populations` of signal vectors,
plays the earlier rounds on them (`playing`), sums their weights over the `views` (`tallies`), and
turns the sums into beliefs (`fitting`, `regression`). Agents of one of the `classes` share a rule.
The bar comes from `engines/extrapolation`.
"""

from dynamics.engines.sampled.engine import Sampling
from dynamics.engines.sampled.events import SampledRuns

__all__ = ["SampledRuns", "Sampling"]
