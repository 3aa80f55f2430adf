"""Private signals (Definition 2.1): finite ones in exact integers, non-atomic ones in logs."""

from dynamics.signals.base import NonAtomic, Signal
from dynamics.signals.continuous import Continuous
from dynamics.signals.finite import Binary, Finite
from dynamics.signals.parametric import Gaussian, Linear
from dynamics.signals.specs import as_signal

__all__ = [
    "Binary",
    "Continuous",
    "Finite",
    "Gaussian",
    "Linear",
    "NonAtomic",
    "Signal",
    "as_signal",
]
