"""Private signals (Definition 2.1): finite ones in exact integers, non-atomic ones in logs."""

from dynamics.model.signals.base import NonAtomic, Signal
from dynamics.model.signals.continuous import Continuous
from dynamics.model.signals.finite import Binary, Finite, NoSignal
from dynamics.model.signals.parametric import Gaussian, Linear
from dynamics.model.signals.specs import as_signal

__all__ = [
    "Binary",
    "Continuous",
    "Finite",
    "Gaussian",
    "Linear",
    "NoSignal",
    "NonAtomic",
    "Signal",
    "as_signal",
]
