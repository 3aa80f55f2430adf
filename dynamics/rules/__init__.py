"""Rules of thumb to compare Bayesian agents with: majority dynamics and DeGroot averaging."""

from dynamics.rules.choice import NAMES, run

__all__ = ["NAMES", "run"]
