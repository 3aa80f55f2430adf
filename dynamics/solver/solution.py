"""The result of `solve`: each agent's error by round, and in the limit."""

from __future__ import annotations

import os
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

import topo
from dynamics.model.signals import Signal
from dynamics.query.query import Query, checked_state
from dynamics.query.scope import Scope, checked_labels
from dynamics.results.combining import best_of
from dynamics.results.curves import EVENTS, Curves
from dynamics.results.names import short_names
from dynamics.results.probability import BOUNDED, EXACT, Probabilities, Probability
from dynamics.results.storage import Saved
from dynamics.results.tables import Rows, as_html, label_column, percent
from dynamics.solver import advice
from dynamics.solver.answering import answer
from topo.errors import whole_number
from topo.runtime import task
from topo.runtime.arrays import Int64s

if TYPE_CHECKING:
    import networkx
    import pandas
    from matplotlib.axes import Axes

_LISTED_ROUNDS = 30
_MOST_CURVES = 6
_BY_ROUND = ("", "_kind", "_low", "_high", "_log10")  # the columns of each probability
_SAME = 1e-10  # two logs this close pin whatever lies between them to the precision of "exact"


@dataclass(frozen=True, repr=False, eq=False)
class Solution(Saved):
    """How well the agents learn. Wherever `t` is `None`, it means the last round asked for,
    or the limit.

    Attributes:
        query: What was asked, with the model.
        curves: The figures, with a column for each of `agents`.
    """

    query: Query
    curves: Curves

    @staticmethod
    def of(query: Query, name: str = "") -> Solution:
        """Solve a checked query. A `name` tells it from the call's others in a checkpoint."""
        with task("Solving"):
            return Solution(query, query.remembered(lambda: answer(query), name))

    @property
    def signal(self) -> Signal | dict[Hashable, Signal]:
        """The private signal; or where agents differ, each one's."""
        return self.query.model.signal_by_label(self.scope.graph)

    @property
    def ties(self) -> str:
        """The tie rule."""
        return self.query.model.ties.name

    @property
    def rule(self) -> str:
        """`"bayes"`, or the comparison that was asked for."""
        return self.query.model.rule

    @property
    def rounds(self) -> int | None:
        """The last round asked for, or `None` for the limit."""
        return self.query.rounds

    @property
    def scope(self) -> Scope:
        """The part of the caller's graph that was solved."""
        return self.query.scope

    @cached_property
    def agents(self) -> tuple[Hashable, ...]:
        """The labels of the agents that were solved, in the caller's order."""
        return tuple(self.scope.graph.labels_at(self.scope.agents))

    @property
    def method(self) -> str:
        """Which engines gave the figures."""
        return self.curves.method

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the figures should know."""
        return self.curves.notes

    @property
    def rounds_computed(self) -> int:
        """How many rounds are held: those asked for, or those played on the way to the limit."""
        return self.rounds or len(self.curves.errors)

    @property
    def shares_limit(self) -> bool:
        """Whether the limit was asked for and is the same for all agents, so `error()` has it."""
        agrees = self.rule in ("bayes", "pooled") or (
            self.rule == "degroot" and not self.query.model.atomic
        )
        agrees = agrees and self._is_averaged and not self.query.model.tremble
        return self.rounds is None and agrees and self.scope.strongly_connected

    @property
    def _is_averaged(self) -> bool:
        """Whether the errors are those averaged over the states, of which the paper speaks."""
        return self.query.state is None or self.query.model.symmetric

    def given(self, state: int) -> Solution:
        """Return the same solution with every probability conditional on S = `state`.

        Unless the model is symmetric, the graph is solved again, once for each state.
        """
        state = checked_state(state)
        if state not in self._given:
            query = replace(self.query, state=state)
            symmetric = query.model.symmetric
            self._given[state] = Solution(query, self.curves) if symmetric else Solution.of(query)
        return self._given[state]

    @cached_property
    def _given(self) -> dict[int, Solution]:
        return {}

    def settling_round(self, agent: Hashable = None) -> int | None:
        """Return a round after which this agent, or every agent, is proved never to change.

        It holds whatever the signals are. It is `None` if the solution proves no such round.
        """
        last = self.curves.last_change
        if last is None or not self.scope.entire or self.query.model.random:
            return None
        last = last if agent is None else last[[self._column(agent)]]
        return int(last.max()) if last.all() else None

    def error(self, agent: Hashable = None, t: int | None = None) -> Probability:
        """Return 1 − p_u(t), or with no agent 1 − p(G), the limit that all share (Claim 3.28)."""
        if agent is not None:
            return self.errors(t).at(self._column(agent))
        if t is not None or self.rounds is not None:
            raise ValueError(
                "agents differ at a finite round: name one, use mean_error, "
                "or solve with rounds=None for p(G)"
            )
        if not self.scope.strongly_connected:
            raise ValueError(
                "the graph is not known to be strongly connected, so it has no single p(G): "
                "name an agent, or solve topo.largest_component(G)"
            )
        if not self.shares_limit:
            raise ValueError(
                f"agents need not share a limit under this model ({self.caption()}): "
                "name one, or use mean_error"
            )
        return self.errors().at(0)

    def accuracy(self, agent: Hashable = None, t: int | None = None) -> Probability:
        """Return p_u(t) (Definition 3.3), or with no agent p(G)."""
        return self.error(agent, t).complement()

    def errors(self, t: int | None = None) -> Probabilities:
        """Return the errors of all of `agents` at once, in arrays."""
        found = self._row(self.curves.errors, self.curves.limit_errors, t)
        if found is not None:
            return found
        limit, last = self.curves.limit_errors, self.curves.errors[-1].proved
        if self.rule != "bayes" or limit is None or not self._is_averaged:
            raise ValueError(f"round {t} was not computed: solve with rounds={t}")
        # Errors only fall (Claim 3.27), so a later round lies between the last and the limit.
        later = Probabilities.bounded(limit.log_proved_low, last.log_high)
        met = (limit.kind == EXACT) & (last.kind == EXACT) & (last.log - _SAME <= limit.log)
        later[met] = limit[met]
        later.fraction[later.fraction != last.fraction] = None
        return later

    def mean_error(
        self, t: int | None = None, agents: Iterable[Hashable] | None = None
    ) -> Probability:
        """Return the mean over some of the agents, or all. It is bounded if any of them is.

        Where an engine estimates the mean itself, it has that engine's bar.
        """
        errors, t = self.errors(t), t or self.rounds
        if agents is not None:
            return errors[[self._column(agent) for agent in checked_labels(agents)]].mean()
        mean, means, own = errors.mean(), self.curves.means, self.curves.limit_mean
        if t is not None:
            own = means.at(t - 1) if means is not None and t <= len(means) else None
        if mean.kind == "exact" or own is None or own.kind == "bounded":
            return mean
        return best_of(Probabilities.of([mean]), Probabilities.of([own]))[0].at(0)

    def exact_share(self, t: int | None = None) -> float:
        """Return the share of `agents` whose error is exact."""
        return float(np.mean(self.errors(t).kind == EXACT))

    def ranking(self, t: int | None = None) -> Int64s:
        """Return places in `agents`, from the largest error to the smallest, by its upper end.

        Agents whose errors agree are ranked by the rounds before, and then keep their order.
        """
        last = min(t or self.rounds_computed, self.rounds_computed)
        times = [*range(1, min(last, _LISTED_ROUNDS) + 1), t]
        return np.lexsort([-self.errors(k).log_high.round(9) for k in times])

    def all_correct(self, t: int | None = None) -> Probability:
        """Return the chance that every agent's action is S."""
        return self._event("all_correct", t)

    def all_wrong(self, t: int | None = None) -> Probability:
        """Return the chance that no agent's action is S."""
        return self._event("all_wrong", t)

    def disagreement(self, t: int | None = None) -> Probability:
        """Return the chance that the agents do not all take the same action."""
        return self._event("disagreement", t)

    def events(self, t: int | None = None) -> dict[str, Probability]:
        """Return those three chances by name; empty unless the whole graph was solved that far."""
        row = self._row(self.curves.events, self.curves.limit_events, t)
        if row is None or not self.scope.entire or row.is_unknown().all():
            return {}
        return {name: row.at(k) for k, name in enumerate(EVENTS)}

    def times(self) -> list[int | None]:
        """List the rounds held, followed by `None` if the limit was asked for."""
        return [*range(1, self.rounds_computed + 1), *([] if self.rounds else [None])]

    def mean_errors(self, agents: Iterable[Hashable] | None = None) -> dict[int | str, Probability]:
        """Return `mean_error` for each round held, and for `"limit"` if that was asked for."""
        agents = None if agents is None else checked_labels(agents)
        return {t or "limit": self.mean_error(t, agents) for t in self.times()}

    def by_round(self, agents: Iterable[Hashable] | None = None) -> pandas.DataFrame:
        """Return a row for each round, and for the limit: the mean error and the three events.

        Each has its value, then `_kind`, `_low`, `_high` and `_log10`. An event that was not
        computed is bounded by [0, 1]. With `agents`, the mean is theirs; events are about all.
        """
        import pandas

        means, unknown = self.mean_errors(agents), Probabilities.unknown(()).at()
        events = [self.events(t) for t in self.times()]
        figures = {"mean_error": list(means.values())}
        figures |= {name: [row.get(name, unknown) for row in events] for name in EVENTS}
        frame = pandas.DataFrame({"round": list(means)})
        for name, ps in figures.items():
            columns = Probabilities.of(ps).columns("")
            for ending in _BY_ROUND:
                frame[name + ending] = columns[ending[1:]]
        frame.attrs = self.model()
        return frame

    def to_latex(self, path: str | os.PathLike[str] | None = None, **options: Any) -> str:
        """Write `by_round` as a LaTeX table. The options are those of `dynamics.to_latex`."""
        from dynamics.results.latex import to_latex

        columns = {"error" if len(self.agents) == 1 else "mean error": self.mean_errors()}
        for t in self.times() if len(self.agents) > 1 else []:
            for name, p in self.events(t).items():
                columns.setdefault(name.replace("_", " "), {})[t or "limit"] = p
        return to_latex(columns, path, **options)

    def to_frame(self, t: int | Literal["all"] | None = None) -> pandas.DataFrame:
        """Return a row for each agent and round, with `error`, `kind`, `low` and `high`.

        By default the rounds are those asked for: 1 to `rounds`, or the one round `"limit"`.
        A number selects one round, and `"all"` adds the rounds on the way to the limit.
        """
        import pandas

        times = self.times() if t == "all" or (t is None and self.rounds) else [t]
        errors = Probabilities.concatenate(map(self.errors, times))
        _warn_of_gaps(errors)
        frame = pandas.DataFrame(
            {
                "agent": label_column(self.agents, len(times)),
                "round": pandas.Index([k or "limit" for k in times]).repeat(len(self.agents)),
                **errors.columns("error"),
            }
        )
        frame.attrs = self.model()
        return frame

    def attributes(self, t: int | None = None) -> dict[str, list[Any]]:
        """Return `error`, `error_kind`, `error_low`, `error_high` and `error_log10` by agent."""
        errors = self.errors(t)
        _warn_of_gaps(errors)
        columns = errors.columns("error")
        names = {"error": "error"} | {f"error_{x}": x for x in ("kind", "low", "high", "log10")}
        return {
            name: [None if value != value else value for value in columns[column].tolist()]
            for name, column in names.items()
        }

    def annotate(self, graph: networkx.Graph, t: int | None = None) -> networkx.Graph:
        """Set `attributes` on the nodes of a networkx graph, in place, and return it."""
        if missing := [agent for agent in self.agents if agent not in graph]:
            raise ValueError(f"the graph has no node {missing[0]!r}")
        for name, values in self.attributes(t).items():
            for agent, value in zip(self.agents, values, strict=True):
                graph.nodes[agent][name] = value
                if value is None:  # networkx's writers refuse None
                    del graph.nodes[agent][name]
        graph.graph.update(self.model())
        return graph

    def to_graph(self, t: int | None = None) -> topo.Graph:
        """Return the graph with `attributes` and the model on its vertices, for `write_graph`."""
        graph = self.scope.graph
        if not self.scope.entire or not np.array_equal(self.scope.agents, np.arange(graph.n)):
            raise ValueError("writing results onto the graph needs all agents of a finite graph")
        model = {name: [value] * graph.n for name, value in self.model().items()}
        return graph.with_attributes(self.attributes(t) | model)

    def model(self) -> dict[str, str]:
        """Return the signal, the tie rule, the rule and the method, as saved results hold them."""
        given = {} if self.query.state is None else {"state": str(self.query.state)}
        return self.query.model.to_dict() | given | {"method": self.method}

    def caption(self) -> str:
        """Name the signal, the tie rule and, unless it is Bayes's, the rule."""
        given = "" if self.query.state is None else f", given S = {self.query.state}"
        return f"{self.query.model}{given}"

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw the error by round on a log scale. The legend names each bound and bar.

        A few agents are drawn one by one, and more as their mean and the worst of them.
        With a `label`, only the mean is drawn, to compare solutions on the same axes.
        """
        from dynamics.results.plots import Curve, plot_errors

        rounds = list(range(1, self.rounds_computed + 1))
        if label is not None:
            curves = [Curve(str(label), rounds, [self.mean_error(t) for t in rounds])]
        else:
            curves = [Curve(name, rounds, errors) for name, errors in self._series(rounds)]
        if self.rounds is None and label is None:
            name = "limit" if self.shares_limit or len(self.agents) == 1 else "mean limit"
            curves.append(Curve.level(name, [1, max(rounds[-1], 2)], self.mean_error()))
        model, state = self.query.model, self.query.state
        return plot_errors(curves, ax, "round", model, compared=label is not None, state=state)

    def _series(self, rounds: list[int]) -> list[tuple[str, list[Probability]]]:
        """Name the curves to draw. Agents whose curves would cover one another share one."""
        if len(self.agents) > _MOST_CURVES:
            mean = [self.mean_error(t) for t in rounds]
            worst = [self.errors(t).largest() for t in rounds]
            if _texts(mean) == _texts(worst):
                return [("every agent", mean)]
            return [("mean", mean), ("worst agent", worst)]
        curves = {u: [self.error(u, t) for t in rounds] for u in self.agents}
        names = dict(zip(self.agents, short_names(self.agents) or self.agents, strict=True))
        alike = defaultdict(list)
        for agent, errors in curves.items():
            alike[_texts(errors)].append(agent)
        if len(alike) == 1 and len(curves) > 2:
            return [("every agent", curves[self.agents[0]])]
        series = []
        for group in alike.values():
            listed = ", ".join(str(names[u]) for u in group)
            series.append((f"agent{'s' * (len(group) > 1)} {listed}", curves[group[0]]))
        return series

    def _row(
        self, by_round: Probabilities | None, limit: Probabilities | None, t: int | None
    ) -> Probabilities | None:
        t = self.rounds if t is None else whole_number(t, "the round", 1)
        if t and self.rounds and t > self.rounds:
            raise ValueError(f"round {t} was not computed: the solution ends at {self.rounds}")
        if t is None and limit is not None:
            return limit
        if by_round is not None and t and t <= len(by_round):
            return by_round[t - 1]
        return by_round[-1] if by_round is not None and self.curves.settled else None

    def _event(self, name: str, t: int | None) -> Probability:
        if not (events := self.events(t)):
            held = sum(bool(self.events(k)) for k in range(1, len(self.curves.errors) + 1))
            cause = advice.missing_events(self.query, held)
            raise ValueError(f"{name} needs the whole graph solved that far, and {cause}")
        return events[name]

    def _column(self, agent: Hashable) -> int:
        try:
            return self._columns[agent]
        except (KeyError, TypeError):
            raise ValueError(f"unknown agent {agent!r}: it is not among those solved") from None

    @cached_property
    def _columns(self) -> dict[Hashable, int]:
        return dict(zip(self.agents, range(len(self.agents)), strict=True))

    def table(self) -> Rows:
        """Return a row of text for each round. A long run keeps its first rounds and last two."""
        times = self.times()
        if len(times) > _LISTED_ROUNDS:
            times = times[: _LISTED_ROUNDS - 2] + times[-2:]
        return [self._text_row(t) for t in times]

    def _text_row(self, t: int | None) -> dict[str, object]:
        mean = self.mean_error(t)
        if len(self.agents) == 1:
            return {"round": t or "limit", "error": mean.text(), "kind": mean.kind}
        return {
            "round": t or "limit",
            "mean error": mean.text(),
            "kind": mean.kind,
            "worst error": self.errors(t).largest().text(),
            "exact agents": percent(self.exact_share(t)),
        }

    def _repr_html_(self) -> str:
        return as_html(self, self.table())

    def __repr__(self) -> str:
        when = f"round {self.rounds}" if self.rounds else "limit"
        count = len(self.scope.agents)
        whose = "error" if count == 1 else f"mean error of {count:,} agents"
        return f"<Solution: {when} {whose} {self.mean_error()}; {self.caption()}, by {self.method}>"


def _texts(errors: list[Probability]) -> tuple[str, ...]:
    return tuple(error.text() for error in errors)


def _warn_of_gaps(errors: Probabilities) -> None:
    if gaps := np.count_nonzero(errors.kind == BOUNDED):
        warnings.warn(
            f"{gaps:,} of {len(errors):,} errors are only bounded, so `error` has gaps. They fall "
            "on well-connected agents, which biases a mean over the rest: use `low` and `high`.",
            stacklevel=3,
        )
