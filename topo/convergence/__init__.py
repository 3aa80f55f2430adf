"""Local limits of sequences of rooted graphs (Definition 3.8, Lemma 3.9)."""

from topo.convergence.limits import local_limit
from topo.convergence.result import LocalLimit, Subsequence, Term

__all__ = ["LocalLimit", "Subsequence", "Term", "local_limit"]
