"""Signals written as text, as the commands take them."""

from dynamics.model.signals.base import Signal
from dynamics.model.signals.finite import Binary, Finite, NoSignal
from dynamics.model.signals.parametric import Gaussian, Linear


def as_signal(signal: Signal | str) -> Signal:
    """Return a signal as it is, or read a spec such as `binary:2/3` or `finite:7,3:4,6`.

    >>> as_signal("gaussian:2").sigma
    2.0
    """
    if isinstance(signal, Signal):
        return signal
    match [part.strip() for part in str(signal).lower().split(":")]:
        case ["none"]:
            return NoSignal()
        case ["binary", accuracy]:
            return Binary(accuracy)
        case ["finite", mu0, mu1]:
            return Finite(mu0.split(","), mu1.split(","))
        case ["gaussian", sigma]:
            return Gaussian(sigma)
        case ["linear", strength]:
            return Linear(strength)
    raise ValueError(
        f"cannot read the signal {signal!r}: "
        "write it like binary:2/3, finite:7,3:4,6, gaussian:2 or linear:0.5"
    )
