"""The cavity engine: estimates for non-atomic signals on trees, through hundreds of rounds.

On a tree, an agent's Y is a sum with one term for each neighbour, and that term depends only on
what the two have played. A run plays one `population` of signal vectors on the `tree`, and
learns those terms for the `histories` that occur, with `polynomials` for the rare ones. The bar
comes from `engines/extrapolation`.
"""

from dynamics.engines.cavity.engine import CAVITY

__all__ = ["CAVITY"]
