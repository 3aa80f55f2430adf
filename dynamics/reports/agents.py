"""Who is badly placed, and why."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

import topo
from dynamics.reports.findings import Findings
from dynamics.reports.verdict import FEW
from dynamics.results.probability import BOUNDED, Probability
from dynamics.solver.solution import Solution
from topo.balls import ball_sizes
from topo.errors import plural
from topo.runtime.arrays import Int64s

LISTED = 100  # at each end of the ranking, and on the islands
LISTED_BLIND = 5  # agents who observe nobody, where they would fill a list
_MOST_ARCS = 1_000_000  # followed to count those within two steps of one agent


class Row(NamedTuple):
    """One agent. `rank` counts from the worst, and `component` from 1, which is the largest."""

    label: Hashable
    rank: int
    error: Probability
    limit: Probability
    component: int
    component_size: int
    observes: int
    observers: int
    why: str


class Listing(NamedTuple):
    """Some of `total` agents, worst first. The first `worst` rows are from that end."""

    rows: list[Row]
    total: int
    worst: int
    blind_left_out: int


def ranked_round(solution: Solution) -> int:
    """Choose the round that ranks the agents: the last, unless an earlier one tells more.

    That is a late exact round where the last has bounds, or one before all have the same error.
    """
    t = solution.rounds_computed
    if (solution.errors(t).kind == BOUNDED).any():
        t = next((k for k in range(t, 2, -1) if solution.exact_share(k) == 1), t)
    while t > 2 and solution.exact_share(t - 1) == 1 and _all_alike(solution, t):
        t -= 1
    return t


def listings(report: Findings, t: int) -> tuple[Listing, Listing]:
    """Rank by round t. Return the agents of the network at large, and those on islands.

    An island is a small part that has no edge to or from the rest, and is not the largest.
    """
    graph = report.graph
    part = topo.component_numbers(graph.mutual()) if graph.directed else report.component
    island_size = np.where(part > 0, np.bincount(part)[part], 0)
    island_size[island_size > FEW] = 0
    order = report.by_round["bayes"].ranking(t)
    rank = np.argsort(order) + 1

    def listing(ranked: Int64s, best: int) -> Listing:
        count, blind = len(ranked), ranked[graph.degrees[ranked] == 0]
        if count > LISTED + best:
            ranked = ranked[~np.isin(ranked, blind[LISTED_BLIND:])]
        worst, rest = ranked[:LISTED], ranked[LISTED:]
        shown = np.concatenate([worst, rest[max(len(rest) - best, 0) :]])
        rows = _rows(report, t, shown, rank, island_size)
        return Listing(rows, count, len(worst), count - len(ranked))

    apart = island_size[order] > 0
    return listing(order[~apart], LISTED), listing(order[apart], 0)


def _all_alike(solution: Solution, t: int) -> bool:
    return solution.exact_share(t) == 1 and bool(np.ptp(solution.errors(t).log) < 1e-9)


def _rows(report: Findings, t: int, shown: Int64s, rank: Int64s, island_size: Int64s) -> list[Row]:
    if not len(shown):
        return []
    graph, sizes = report.graph, np.bincount(report.component)
    errors, limits = report.by_round["bayes"].errors(t), report.limit.errors()
    observers = np.bincount(graph.indices, minlength=graph.n)
    heard = ball_sizes(graph, shown, [2], _MOST_ARCS)[:, 0]
    return [
        Row(
            label,
            int(rank[u]),
            errors.at(u),
            limits.at(u),
            int(report.component[u]) + 1,
            int(sizes[report.component[u]]),
            int(graph.degrees[u]),
            int(observers[u]),
            _why(report, u, int(island_size[u]), int(near)),
        )
        for u, label, near in zip(shown.tolist(), graph.labels_at(shown), heard, strict=True)
    ]


def _why(report: Findings, u: int, island_size: int, within_two_steps: int) -> str:
    """Say what sets the information that an agent gets."""
    graph, model, reach = report.graph, report.limit.query.model, int(report.limit.scope.reach[u])
    if not graph.degrees[u]:
        why = "observes nobody"
    elif island_size:
        why = f"on an island of {island_size}"
    elif 0 < reach <= FEW and reach < graph.n:
        why = f"only ever hears of {plural(reach - 1, 'other')}"
    else:
        few = graph.degrees[u] <= 2
        why = f"observes {'only ' * bool(few)}{graph.degrees[u]:,}"
        if within_two_steps > graph.degrees[u] + 1:
            why += f"; {within_two_steps - 1:,} within two steps"
    if model.assignment:
        signal = model.signals[model.assignment[u]]
        return f"{'no signal' if signal.levels == 1 else signal}; {why}"
    return why
