"""`herds`: show the sets of signals on which a network fails to learn."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import topo
from dynamics.engines.herds import BOX_HERDS, PUBLIC_HERDS, Herd
from dynamics.model.signals import Signal
from dynamics.query.budget import Budget
from dynamics.query.query import as_query
from dynamics.solver.planner import herd_step
from topo.runtime import as_task


@as_task("Finding herds")
def herds(
    graph: Any,
    signal: Signal | str,
    *,
    agent: Hashable = None,
    ties: str = "own",
    budget: Budget | float | None = None,
) -> list[Herd]:
    """Find sets of signals on which agents are proved to keep to one action, right or wrong.

    These are the certificates behind the lower bounds of `solve`. Herds that follow leaders come
    first, at any size. A small graph also has a herd on boxes for each action. The two kinds may
    overlap, and an empty list proves nothing.

    Args:
        graph: A finite graph.
        signal: The private signal, or its spec.
        agent: Keep to the part of the graph that this agent can reach.
        ties: The tie rule, which may not be a coin where ties can occur.
        budget: A `Budget`, or a multiple of the default work. More finds larger herds on boxes.

    >>> herd, _ = herds(topo.families.royal_family(1000), "binary:9/10")
    >>> herd.leaders, herd.quorum, herd.chance.text()
    ((0, 1, 2, 3, 4), 5, '1e-5')
    """
    if isinstance(graph, topo.LazyGraph):
        raise ValueError("herds are found on finite graphs: give one, such as a topo.ball")
    graph = topo.as_graph(graph)
    if agent is not None:
        graph = topo.ball(graph, agent, graph.n)
    query = as_query(graph, signal, ties=ties, budget=budget)
    query.model.require_standard("herds")
    step = herd_step(query)
    return PUBLIC_HERDS.herds(query) + ([] if step.obstacle() else BOX_HERDS.herds(step.query))
