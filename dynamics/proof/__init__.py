"""The steps of the paper's proof, computed on small graphs under the paper's names."""

from dynamics.proof.constants import (
    degree_constants,
    three_bit_accuracy,
    three_bit_gain,
    three_bit_slack,
)
from dynamics.proof.independence import Goodness, delta_independence, good_estimators
from dynamics.proof.process import Process
from dynamics.proof.variables import Variable, best_accuracy, combine

__all__ = [
    "Goodness",
    "Process",
    "Variable",
    "best_accuracy",
    "combine",
    "degree_constants",
    "delta_independence",
    "good_estimators",
    "three_bit_accuracy",
    "three_bit_gain",
    "three_bit_slack",
]
