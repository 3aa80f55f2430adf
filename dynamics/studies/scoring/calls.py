"""The public call."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import topo
from dynamics.model.model import Signals
from dynamics.numerics.rationals import Number
from dynamics.query.budget import Budget
from dynamics.query.query import as_query
from dynamics.studies.scoring.games import read_games
from dynamics.studies.scoring.predictions import predict
from dynamics.studies.scoring.result import Scores
from topo.runtime import as_task

RULES = ("bayes", "majority", "majority-self")


@as_task("Scoring")
def score(
    graph: Any,
    signal: Signals,
    data: Any,
    *,
    rules: Iterable[str] = ("bayes", "majority-self"),
    ties: str = "random",
    prior: Number = "1/2",
    tremble: Number = 0,
    rounds: int | None = None,
    columns: Mapping[str, Hashable] | None = None,
    codes: Mapping[str, Iterable[Any]] | None = None,
    budget: Budget | float | None = None,
    **reading: Any,
) -> Scores:
    """Judge each observed decision against each rule, on the agent's own view.

    That view is its signal, its actual earlier actions, and the actual actions that it saw. The
    Bayesian takes the others for Bayesians of this model.

    Args:
        graph: A finite graph.
        signal: A `Signal` or its spec; or a mapping from every agent to one, or to `None`.
        data: A frame or a file, with a row for each decision and the columns `game`, `round`,
            `agent`, `signal` and `action`. Signals are numbered as in `play`.
        rules: Any of `"bayes"`, `"majority"` and `"majority-self"`.
        ties: The tie rule.
        prior: P[S = 1].
        tremble: The chance that an action comes out as the opposite of the one intended.
        rounds: The last round to score. By default all that were played.
        columns: Other names for those columns, such as `{"round": "period"}`. A column for
            `"subject"` says who played, where people change places between games.
        codes: For a column, the table's values in the order of ours. `{"action": (1, 2)}` reads 1
            as 0 and 2 as 1, and the codes of `"agent"` stand for the vertices in order.
        budget: A `Budget`, or a multiple of the default work.
        **reading: `where`, `missing`, `delimiter` and `encoding`, as in `topo.read_graph`.

    >>> import pandas
    >>> data = pandas.DataFrame(
    ...     {"game": 1, "round": [1, 1, 2, 2], "agent": [0, 1, 0, 1], "signal": 1, "action": 1}
    ... )
    >>> score(topo.families.path(2), "binary:2/3", data).to_frame()["belief"].max().round(3).item()
    0.8
    """
    chosen = list(dict.fromkeys([rules] if isinstance(rules, str) else rules))
    if not chosen or not set(chosen) <= set(RULES):
        raise ValueError(
            f"rules must be among {', '.join(RULES)}, not {chosen}. What experimenters call "
            "DeGroot is 'majority-self'"
        )
    options: dict[str, Any] = {"ties": ties, "prior": prior, "tremble": tremble, "budget": budget}
    query = as_query(topo.as_graph(graph), signal, rounds=rounds, **options)
    table = columns or {}, codes or {}
    games = read_games(query.graph, query.model, data, query.rounds, *table, **reading)
    query = replace(query, rounds=games.actions.shape[1])
    return Scores(query, games, {rule: predict(query, games, rule) for rule in chosen})
