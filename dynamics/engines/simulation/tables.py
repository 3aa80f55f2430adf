"""The table of a rule of thumb: a row for each round, and a column for each agent and event."""

import topo
from dynamics.query.query import Query
from dynamics.results.curves import EVENTS, Curves
from dynamics.results.probability import Probabilities

USUAL_SHARE = 0.01  # of the budget's work, unless the caller insists on exactness or a tolerance
LIMIT_ROUNDS = 20  # the most rounds that are reported on the way to a limit
_LIMIT_CELLS = 4_000_000
_CELL_BYTES = 100


def check_size(query: Query) -> None:
    """Refuse a query whose table would not fit in memory."""
    agents, rounds = len(query.agents), reported_rounds(query)
    if rounds > (fitting := int(query.budget.memory / (_CELL_BYTES * (agents + len(EVENTS))))):
        raise topo.TooLarge(
            f"the memory budget holds {fitting:,} rounds of errors for {agents:,} agents, "
            f"not {rounds:,}: ask for fewer rounds or agents"
        )


def reported_rounds(query: Query) -> int:
    """Return the rounds asked for, or how many are shown on the way to the limit."""
    return query.rounds or max(2, min(LIMIT_ROUNDS, _LIMIT_CELLS // len(query.agents)))


def to_curves(query: Query, table: Probabilities, method: str, notes: tuple[str, ...]) -> Curves:
    """Cut a table into curves.

    Its columns are the agents and then `EVENTS`. The limit, if asked for, is its last row.
    """
    count, limit = len(query.agents), query.rounds is None
    rounds = table[:-1] if limit else table
    return Curves(
        rounds[:, :count],
        rounds[:, count:],
        query.agents,
        limit_errors=table[-1, :count] if limit else None,
        limit_events=table[-1, count:] if limit else None,
        method=method,
        notes=notes,
    )
