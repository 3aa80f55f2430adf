"""The decision-diagram engine: exact limits on large graphs whose histories are few.

`diagram` holds functions of the private signals, `game` plays rounds with them, and `engine`
decides when agents have settled and when to give up.
"""

from dynamics.engines.diagrams.engine import DIAGRAMS

__all__ = ["DIAGRAMS"]
