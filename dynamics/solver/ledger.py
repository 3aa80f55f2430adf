"""Gather what the engines found for one graph, and bound the rest."""

import numpy as np
from numpy.typing import NDArray

from dynamics import bounds
from dynamics.curves import Curves
from dynamics.probability import BOUNDED, EXACT, Probabilities
from dynamics.scope import Scope
from dynamics.signals.base import Floats
from dynamics.solver.pieces import Piece
from dynamics.solver.request import Request

_EXACT_WIDTH = 1e-9  # a proved interval this narrow gives the value to the promised precision


class Ledger:
    """The best that is known of each vertex's error, by round and in the limit."""

    def __init__(self, scope: Scope, request: Request, rows: int) -> None:
        self.rows, self._scope, self._request = rows, scope, request
        degrees = scope.graph.degrees
        # The limit is kept as one more row.
        self._known = Probabilities.bounded(np.full((rows + 1, len(degrees)), -np.inf), 0)
        self._known[0] = Probabilities.exact(bounds.round_two(request.signal, request.ties, [0]))
        if min(rows, scope.horizon or rows) > 1:  # otherwise an agent's own degree is cut short
            self._known[1] = Probabilities.exact(
                bounds.round_two(request.signal, request.ties, degrees)
            )
            if (done := scope.done_by_round_two).any():
                self._known[2:, done] = self._known[1, done]
        self._methods: list[str] = []
        self._notes: list[str] = []
        self._whole = Curves(self._known)
        self._bounds_met = False

    def record(self, piece: Piece) -> None:
        """Take in a part that was solved whole."""
        curves, rounds = piece.curves, np.arange(self.rows + 1)
        if curves.settled:
            self._improve(
                rounds, piece.vertices, curves.errors[np.minimum(rounds, len(curves.errors) - 1)]
            )
        else:
            played = min(len(curves.errors), self.rows)
            self._improve(rounds[:played], piece.vertices, curves.errors[:played])
        if curves.limit_errors is not None:
            self._improve(rounds[-1:], piece.vertices, curves.limit_errors[None])
        if len(piece.vertices) == self._scope.graph.n:
            self._whole = curves
        self._methods.append(curves.method)
        self._notes += curves.notes

    def record_cones(self, logs: Floats) -> None:
        """Take in the light-cone engine's errors, which are NaN where it gave up."""
        table = self._known[: len(logs)]
        new = ~np.isnan(logs) & (table.kind != EXACT)
        if new.any():
            table[new] = Probabilities.exact(logs[new])
            self._methods.append("light cone")

    def record_sure_learning(self) -> None:
        """Note that Theorem 3.41 gives the limit."""
        self._known[-1] = Probabilities.exact([-np.inf])
        self._methods.append("Theorem 3.41")

    def open_agents(self, rounds: int) -> NDArray[np.intp]:
        """The agents for whom light cones would add something."""
        agents, kind = self._scope.agents, self._known.kind
        wanted = (kind[:rounds, agents] != EXACT).any(axis=0)
        if self._request.rounds is None:
            wanted &= (kind[-1, agents] == BOUNDED) | self._scope.endless
        return agents.compress(wanted)

    def has_estimates(self, agents: NDArray[np.intp]) -> bool:
        """Whether none of these agents is only bounded in the last round."""
        return BOUNDED not in self._known.kind[self.rows - 1, agents]

    def is_exact(self) -> bool:
        """Whether all that was asked for is known exactly."""
        asked = self._known.kind[:-1] if self._request.rounds else self._known.kind[-1:]
        return not asked[:, self._scope.agents].any()

    def bound(self, reach: NDArray[np.int64] | None) -> None:
        """Bound whatever is not exact, and keep estimates inside those bounds."""
        scope, signal, known = self._scope, self._request.signal, self._known
        if not known.kind[: self.rows if self._request.rounds else None, scope.agents].any():
            return
        exact = np.where(known.kind == EXACT, known.log, np.nan)
        seen = min(self.rows, scope.horizon or self.rows)
        early = bounds.round_intervals(scope.graph, scope.agents, signal, exact[:seen], exact[-1])
        later = np.full((self.rows + 1 - seen, len(scope.agents)), -np.inf)
        proved = Probabilities.concatenate(
            [early, Probabilities.bounded(later, early.log_high[-1])]
        )
        if self._request.rounds is None:
            proved[-1] = self._limit_bounds(exact, early, reach)
        found = known[:, scope.agents]
        loose = found.kind != EXACT
        for column in (found.log, found.log_low, found.log_high):
            column[loose] = np.clip(column[loose], proved.log_low[loose], proved.log_high[loose])
        with np.errstate(invalid="ignore"):
            met = loose & (proved.log_high - proved.log_low < _EXACT_WIDTH)
        found[met] = Probabilities.exact((proved.log_low[met] + proved.log_high[met]) / 2)
        known[:, scope.agents] = found
        self._bounds_met |= bool(met.any())

    def curves(self) -> Curves:
        """Hand over the agents' columns."""
        known, whole, rounds = self._known[:, self._scope.agents], self._whole, self._request.rounds
        methods = self._methods or ["closed form"]
        if self._bounds_met or BOUNDED in known.kind[:rounds]:
            methods = [*methods, "bounds"]
        return Curves(
            known[:-1],
            whole.events,
            limit_errors=None if rounds else known[-1],
            limit_events=whole.events[-1] if whole.settled and whole.events else whole.limit_events,
            method=" + ".join(dict.fromkeys(methods)),
            notes=tuple(dict.fromkeys(self._notes)),
        )

    def _limit_bounds(
        self, exact: Floats, errors: Probabilities, reach: NDArray[np.int64] | None
    ) -> Probabilities:
        scope = self._scope
        if not scope.entire:  # near its rim, a ball says nothing of the graph around it
            high = errors.log_high[-1]
            high = np.full_like(high, high.min()) if scope.endless else high
            return Probabilities.bounded(-np.inf, high)
        if reach is None:
            reach = bounds.reach_sizes(scope.graph, scope.component, scope.agents)
        best = np.nanmin(exact, axis=0)
        return bounds.limit_intervals(scope.graph, scope.agents, self._request.signal, best, reach)

    def _improve(
        self, rounds: NDArray[np.intp], vertices: NDArray[np.intp], found: Probabilities
    ) -> None:
        place = np.ix_(rounds, vertices)
        better = found.kind <= self._known.kind[place]
        self._known[tuple(np.broadcast_to(x, better.shape)[better] for x in place)] = found[better]
