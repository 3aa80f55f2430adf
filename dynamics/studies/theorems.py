"""Which hypotheses of the paper's theorems a network and a signal meet."""

from dataclasses import asdict, dataclass
from typing import Any

import topo
from dynamics.model import Model, as_model
from dynamics.model.model import Signals
from dynamics.results.storage import Saved


@dataclass(frozen=True)
class Hypotheses(Saved):
    """The conditions of Theorems 1, 3 and 3.49, for one graph or for a sequence.

    Attributes:
        non_atomic: Whether private beliefs are non-atomic (Definition 2.4).
        bounded_beliefs: Whether they are bounded. No theorem turns on this; Example 2.7 does.
        strongly_connected: Whether the graph, or every graph of the sequence, is.
        undirected: The same for having only mutual edges.
        locality: The largest return length L; infinite if some edge has no way back.
        bounded_locality: For a sequence, whether L appears to have stopped growing; `None` if
            there are too few terms to tell, and always for one graph.
        one_graph: Whether this is about one graph. The theorems are about sequences.
        papers_model: Whether all share one signal, with an even prior and no random actions.
    """

    non_atomic: bool
    bounded_beliefs: bool
    strongly_connected: bool
    undirected: bool
    locality: float
    bounded_locality: bool | None = None
    one_graph: bool = False
    papers_model: bool = True

    @property
    def theorem_3(self) -> bool:
        """Whether Theorem 3's conditions are met: non-atomic beliefs, connected and undirected."""
        return self._agreement and self.undirected

    @property
    def theorem_3_49(self) -> bool | None:
        """The same for non-atomic beliefs on strongly connected graphs of bounded L.

        It is `None` where that turns on whether L stays bounded, which one graph cannot show.
        """
        return self._agreement and self.bounded_locality

    @property
    def _agreement(self) -> bool:
        """The conditions of Theorem 1, which both theorems need."""
        return self.papers_model and self.non_atomic and self.strongly_connected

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
        return [beliefs, shape, self._verdict()]

    def _verdict(self) -> str:
        if not self.papers_model:
            return "Theorems 3 and 3.49 are about the paper's model, and this is a wider one."
        if self.theorem_3 and self.one_graph:
            return (
                "It meets the conditions of Theorem 3, which is about ever larger networks and "
                "gives no figure for this one."
            )
        if self.theorem_3:
            return "Theorem 3 applies: the error tends to 0 as such networks grow."
        if self.theorem_3_49:
            return (
                "Theorem 3.49 applies: the error tends to 0 as such networks grow, "
                "provided that L stays bounded."
            )
        if self.theorem_3_49 is None and self.one_graph:
            return (
                "Theorem 3.49 is about ever larger networks whose L stays bounded, so it says "
                "nothing of this one."
            )
        if self.theorem_3_49 is None:
            return "Theorem 3.49 needs L to stay bounded, which so few terms cannot show."
        return "Neither Theorem 3 nor Theorem 3.49 has its conditions met."

    def to_dict(self) -> dict[str, Any]:
        """Return the conditions and the two verdicts."""
        return asdict(self) | {"theorem_3": self.theorem_3, "theorem_3_49": self.theorem_3_49}


def hypotheses(graph: Any, signal: Signals, **model: Any) -> Hypotheses:
    """Say which conditions one graph meets. The theorems are about sequences, not about it.

    `model` takes `ties`, `prior` and `tremble`, as in `solve`.

    >>> hypotheses(topo.families.path(5), "gaussian:2").theorem_3
    True
    """
    graph = topo.as_graph(graph)
    return conditions(graph, as_model(signal, labels=graph, **model))


def conditions(graph: topo.Graph, model: Model) -> Hypotheses:
    """As `hypotheses`, for a checked graph and model."""
    return Hypotheses(
        non_atomic=not model.atomic,
        bounded_beliefs=all(signal.bounded for signal in model.signals),
        strongly_connected=topo.is_strongly_connected(graph),
        undirected=not graph.directed,
        locality=topo.locality(graph),
        one_graph=True,
        papers_model=model.standard,
    )
