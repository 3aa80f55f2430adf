"""Which hypotheses of the paper's theorems a network and a signal meet."""

from dataclasses import asdict, dataclass
from typing import Any

import topo
from dynamics.model.signals import Signal, as_signal


@dataclass(frozen=True)
class Hypotheses:
    """The conditions of Theorems 1, 3 and 3.49, for one graph or for a sequence.

    Attributes:
        non_atomic: Whether private beliefs are non-atomic (Definition 2.4).
        bounded_beliefs: Whether they are bounded. No theorem turns on this; Example 2.7 does.
        strongly_connected: Whether the graph, or every graph of the sequence, is.
        undirected: The same for having only mutual edges.
        locality: The largest return length L; infinite if some edge has no way back.
        bounded_locality: For a sequence, whether L appears to have stopped growing; `None` if
            there are too few terms to tell.
    """

    non_atomic: bool
    bounded_beliefs: bool
    strongly_connected: bool
    undirected: bool
    locality: float
    bounded_locality: bool | None = True

    @property
    def theorem_3(self) -> bool:
        """Non-atomic beliefs on connected undirected graphs."""
        return self.non_atomic and self.strongly_connected and self.undirected

    @property
    def theorem_3_49(self) -> bool:
        """Non-atomic beliefs, which give agreement, on strongly connected graphs of bounded L."""
        return self.non_atomic and self.strongly_connected and bool(self.bounded_locality)

    def sentences(self) -> list[str]:
        """Say in plain words what holds, and what follows."""
        beliefs = (
            "Beliefs are non-atomic."
            if self.non_atomic
            else "Beliefs are atomic, so ties can stop learning (Example A.1)."
        )
        if not self.strongly_connected:
            shape = "The network is not strongly connected: some agents never hear of others."
        elif self.undirected:
            shape = "The network is connected and undirected."
        elif self.bounded_locality is not False:
            shape = f"The network is directed and strongly connected, with L = {self.locality}."
        else:
            shape = f"The network is strongly connected, but L grows with n, to {self.locality}."
        if self.theorem_3:
            verdict = "Theorem 3 applies: the error tends to 0 as such networks grow."
        elif self.theorem_3_49:
            verdict = (
                "Theorem 3.49 applies: the error tends to 0 as such networks grow, "
                "provided that L stays bounded."
            )
        elif self.non_atomic and self.strongly_connected and self.bounded_locality is None:
            verdict = "Theorem 3.49 applies if L stays bounded, which so few terms cannot show."
        else:
            verdict = "Neither Theorem 3 nor Theorem 3.49 applies; agents may still learn well."
        return [beliefs, shape, verdict]

    def to_dict(self) -> dict[str, Any]:
        """Return the conditions and the two verdicts."""
        return asdict(self) | {"theorem_3": self.theorem_3, "theorem_3_49": self.theorem_3_49}


def hypotheses(graph: Any, signal: Signal | str) -> Hypotheses:
    """Check one graph. The theorems are about growing graphs, and give no value for this one.

    >>> hypotheses(topo.families.path(5), "gaussian:2").theorem_3
    True
    """
    graph, signal = topo.as_graph(graph), as_signal(signal)
    connected, locality = topo.is_strongly_connected(graph), topo.locality(graph)
    return Hypotheses(not signal.atomic, signal.bounded, connected, not graph.directed, locality)
