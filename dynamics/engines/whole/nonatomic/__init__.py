"""The game in which some signal is non-atomic, so that thresholds are real numbers.

`game` plays it, with the kernels of `cells`, `boxes` and `events`. Three files make up for floats:
`rounding` bounds what they cost, `identities` recognizes equal thresholds, and `precise` plays a
small game again with more digits.
"""

from dynamics.engines.whole.nonatomic.game import NonAtomicGame, Thinning

__all__ = ["NonAtomicGame", "Thinning"]
