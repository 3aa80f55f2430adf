"""The process of Definition 2.2 on one graph, as a probability space with named variables."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines import whole
from dynamics.model import as_model
from dynamics.model.signals import Finite, Signal
from dynamics.proof.variables import BITS, SETS, Law, Variable
from dynamics.query.budget import Budget, as_budget
from dynamics.query.scope import scope_of
from topo.errors import whole_number

MAX_PROFILES = 2**21  # of a finite signal's levels, over all the agents


class Process:
    """Every way that the process can go, with the paper's random variables as methods.

    With a finite signal an outcome is a profile of signals, and all chances are fractions. With a
    non-atomic signal it is a box of profiles that give one history of actions, so only the actions
    up to `rounds`, and functions of them, exist; `W`, `K`, `C` and the limit are refused.

    Args:
        graph: A small graph or, with `rounds` and `agents`, any graph, even an infinite one.
        signal: A `Signal`, or its spec.
        rounds: The last round, or `None` for all of them and the limit.
        agents: Keep only what these agents can learn in `rounds` rounds.
        ties: The tie rule.
        budget: A `Budget`, or a multiple of the default work.

    >>> chain = Process(topo.families.path(5), "binary:2/3")
    >>> chain.A(2, 3).accuracy().fraction, chain.K(2, 9).equals(chain.A(2)).fraction
    (Fraction(184, 243), Fraction(1, 1))
    """

    def __init__(
        self,
        graph: Any,
        signal: Signal | str,
        *,
        rounds: int | None = None,
        agents: Iterable[Hashable] | None = None,
        ties: str = "own",
        budget: Budget | float | None = None,
    ) -> None:
        model = as_model(signal, ties)
        model.require_standard("proof.Process")
        self.signal, self.ties = model.signal, ties
        self.rounds = None if rounds is None else whole_number(rounds, "rounds", 1)
        if rounds is None and (not self.signal.atomic or isinstance(graph, topo.LazyGraph)):
            raise ValueError(
                "with a non-atomic signal or an infinite graph no finite computation reaches "
                "the limit: give a number of rounds"
            )
        scope = scope_of(graph, agents, self.rounds)
        scope.require(self.rounds)
        self.graph = scope.graph
        if isinstance(self.signal, Finite):
            _check_profiles(len(self.signal.z), self.graph.n)
        self._boxes = whole.boxes(self.graph, model, self.rounds, as_budget(budget))
        self._last = None if scope.entire else _last_rounds(self.graph, scope.agents, rounds or 0)
        self._box = np.arange(self._boxes.log_mass.shape[1])
        self._space = Law(self._boxes.log_mass, None)
        if isinstance(self.signal, Finite):
            self._list_profiles(self.signal)

    def W(self, agent: Hashable) -> Variable:
        """Return the private signal, as the rank of its likelihood ratio, from 0."""
        levels = tuple(range(len(self._finite("W_u").z)))
        return Variable(f"W_{agent}", levels, self._space, self._levels[self.graph.index(agent)])

    def A(self, agent: Hashable, t: int | None = None) -> Variable:
        """Return the action A_u(t) or, without t, the optimal action set A_u (Definition 2.6)."""
        if t is None:
            self._require_limit("A_u")
            codes = self._boxes.optimal[self.graph.index(agent)]
            return Variable(f"A_{agent}", SETS, self._space, codes[self._box])
        codes = self._boxes.actions[self._place(agent, t)]
        return Variable(f"A_{agent}({t})", BITS, self._space, codes[self._box])

    def K(self, agent: Hashable, t: int) -> Variable:
        """Return K_u(t), the agent's best guess in round t of its own optimal action set A_u.

        Among equally likely sets it takes {A_u(t)} if it can, and then {0, 1}.
        """
        self._require_limit("K_u(t)")
        cells, count = self._information(agent, t)
        law = self._space.summed(3 * cells + self.A(agent).codes, 3 * count)
        masses = law.masses.sum(axis=0).reshape(count, 3)
        played = np.empty(count, np.intp)
        played[cells] = self.A(agent, t).codes
        preferred = np.column_stack([played, np.full(count, 2), 1 - played])
        best = np.take_along_axis(masses, preferred, axis=1).argmax(axis=1)
        guesses = preferred[np.arange(count), best].astype(np.int8)
        return Variable(f"K_{agent}({t})", SETS, self._space, guesses[cells])

    def C(self, agent: Hashable, t: int) -> Variable:
        """Return C_u(t), picked from K_u(t) with a fair coin of its own (Definition 3.25)."""
        coin = (self.graph.index(agent), t)
        return Variable(f"C_{agent}({t})", BITS, self._space, self.K(agent, t).codes, coin)

    def known_from(self, agent: Hashable, *variables: Variable) -> int | None:
        """Return the first round t in which all the variables are measurable in F_u(t).

        `None` means in no round of this process. With a non-atomic signal, the test is whether
        they are functions of the actions that the agent has seen or played.
        """
        vertex = self.graph.index(agent)
        if not all(isinstance(x, Variable) and x.space is self._space for x in variables):
            raise ValueError("the variables must all come from this Process")
        tossed = [x.coin for x in variables if x.coin and (x.codes == 2).any()]
        if any(tosser != vertex for tosser, _ in tossed):
            return None
        held = len(self._boxes.actions)
        for t in range(1, 1 + (held if self._last is None else min(held, self._last[vertex]))):
            cells, count = self._information(agent, t)
            member = np.empty(count, np.intp)
            member[cells] = np.arange(len(cells))
            if all((x.codes[member][cells] == x.codes).all() for x in variables):
                return max([t, *(when for _, when in tossed)])
        return None

    def _information(self, agent: Hashable, t: int) -> tuple[NDArray[np.intp], int]:
        """The cell of F_u(t) that each outcome lies in, and the number of cells."""
        row, vertex = self._place(agent, t)
        keys = self._boxes.cells[row, vertex][self._box].astype(np.int64)
        if isinstance(self.signal, Finite):
            keys = keys * len(self.signal.z) + self._levels[vertex]
        distinct, cells = np.unique(keys, return_inverse=True)
        return cells, len(distinct)

    def _place(self, agent: Hashable, t: int) -> tuple[int, int]:
        vertex, t = self.graph.index(agent), whole_number(t, "the round", 1)
        last = self.rounds if self._last is None else self._last[vertex]
        if last is not None and t > last:
            raise ValueError(f"this Process holds agent {agent!r} up to round {last}, not {t}")
        return min(t, len(self._boxes.actions)) - 1, vertex

    def _finite(self, name: str) -> Finite:
        if not isinstance(self.signal, Finite):
            raise ValueError(
                f"{name} cannot be computed for a non-atomic signal: it is not a function of "
                "finitely many actions"
            )
        return self.signal

    def _require_limit(self, name: str) -> None:
        self._finite(name)
        if self.rounds is not None:
            raise ValueError(f"{name} depends on the limit: make the Process with rounds=None")

    def _list_profiles(self, signal: Finite) -> None:
        """Cut the boxes into single profiles, since K_u(t) can change inside a box."""
        low, high = self._boxes.low.astype(np.int32), self._boxes.high.astype(np.int32)
        sizes = (high - low).prod(axis=0)
        self._box = np.repeat(self._box, sizes)
        rest = np.arange(len(self._box)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        total = signal.total**self.graph.n
        weights = np.array(
            [signal.weights0, signal.weights1], np.int64 if total < 2**62 else object
        )
        masses = np.ones((2, len(rest)), weights.dtype)
        self._levels = np.empty((self.graph.n, len(rest)), np.min_scalar_type(len(signal.z)))
        for u in range(self.graph.n):
            rest, offset = np.divmod(rest, (high[u] - low[u])[self._box])
            self._levels[u] = low[u][self._box] + 1 + offset
            masses *= weights[:, self._levels[u]]
        self._space = Law(masses, total)

    def __repr__(self) -> str:
        until = f"to round {self.rounds}" if self.rounds else "to the limit"
        return f"<Process: {self.graph.n} agents {until}; {self.signal}, ties {self.ties}>"


def _check_profiles(levels: int, n: int) -> None:
    fitting = next(k for k in range(64) if levels ** (k + 1) > MAX_PROFILES)
    if n > fitting:
        raise topo.TooLarge(
            f"a Process lists at most {MAX_PROFILES:,} profiles, so at most {fitting} agents "
            f"fit with this signal, not {n:,}; with `rounds` and `agents`, only their balls count"
        )


def _last_rounds(graph: topo.Graph, agents: NDArray[np.intp], rounds: int) -> list[int]:
    """Until when each vertex of a union of balls acts as it does in the whole graph."""
    last = np.ones(graph.n, np.int64)
    last[agents] = rounds
    for _ in range(min(rounds, graph.n)):
        np.maximum.at(last, graph.indices, last[graph.tails] - 1)
    return list(last.tolist())
