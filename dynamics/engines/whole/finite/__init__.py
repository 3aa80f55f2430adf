"""The game in which every signal is finite, in exact integers.

`tables` holds its arrays. In a round, each agent takes its turn (`turns`): it refines its `cells`
and makes its `decisions`. Then the boxes that straddle a threshold are cut (`splitting`), and what
was played is weighed (`weighing`). `game` does so for one graph, and `batches` for many small ones.
"""

from dynamics.engines.whole.finite.game import FiniteGame

__all__ = ["FiniteGame"]
