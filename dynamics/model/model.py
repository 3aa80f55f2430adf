"""The one description of the model, which every engine takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynamics.model.signals import Finite, NoSignal, Signal, as_signal
from dynamics.model.ties import OWN, TieRule, as_tie_rule
from dynamics.numerics.rationals import Number, log_fraction, rational
from topo.runtime.arrays import Array, Floats, Int32s

RULES = ("bayes", "majority", "majority-self", "degroot", "pooled")
HALF = Fraction(1, 2)

Signals = Signal | str | Mapping[Any, Signal | str | None]


@dataclass(frozen=True)
class Model:
    """The signals, the prior and the way in which agents act. `as_model` checks and builds one.

    Attributes:
        signals: The distinct private signals. In the paper's model there is one.
        ties: What an indifferent agent plays.
        prior: P[S = 1].
        tremble: The chance that an action comes out as the opposite of the one intended.
        rule: `"bayes"`, or the name of a comparison.
        assignment: Where there are several signals, the place in `signals` of each vertex's.
    """

    signals: tuple[Signal, ...]
    ties: TieRule = OWN
    prior: Fraction = HALF
    tremble: Fraction = Fraction(0)
    rule: str = "bayes"
    assignment: tuple[int, ...] = ()

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Of numbers alone, so that it still holds when a model is sent to another process."""
        return hash((self.signals, self.ties.plays, self.prior, self.tremble, self.assignment))

    @property
    def signal(self) -> Signal:
        """The signal of a model in which all agents have the same."""
        (shared,) = self.signals
        return shared

    @cached_property
    def finite(self) -> Finite | None:
        """That shared signal if it is finite, and otherwise `None`."""
        first, *others = self.signals
        return first if isinstance(first, Finite) and not others else None

    @cached_property
    def atomic(self) -> bool:
        """Whether some agent's private belief has an atom, so that Bayesian agents can tie."""
        return any(signal.atomic for signal in self.signals)

    @cached_property
    def levels(self) -> float:
        """The most likelihood ratios that a signal has; infinite if one is non-atomic."""
        return max(signal.levels for signal in self.signals)

    @property
    def can_tie(self) -> bool:
        """Whether the tie rule may ever be needed. Votes can tie whatever the signals are."""
        return self.atomic or self.rule.startswith("majority")

    @cached_property
    def random(self) -> bool:
        """Whether actions depend on coins or trembles as well as on the signals."""
        return bool(self.tremble) or (self.ties.random and self.can_tie)

    @cached_property
    def standard(self) -> bool:
        """Whether this is the paper's model: one signal, an even prior and no random actions."""
        one_signal = len(self.signals) == 1 and self.levels > 1
        return one_signal and self.prior == HALF and not self.random

    @cached_property
    def symmetric(self) -> bool:
        """Whether reversing the state and every action leaves all probabilities as they are."""
        return self._has_symmetric_information and not self.ties_break_symmetry

    @cached_property
    def ties_break_symmetry(self) -> bool:
        """Whether the model would be symmetric but for a tie rule that favours one action."""
        if not (self._has_symmetric_information and self.can_tie):
            return False
        plays = self.ties.plays
        tie_in_round_one = any(signal.atomic and signal.levels % 2 for signal in self.signals)
        mirrored = plays == tuple(1 - play for play in reversed(plays))
        return not mirrored or (tie_in_round_one and plays[0] != HALF)

    @property
    def _has_symmetric_information(self) -> bool:
        return self.prior == HALF and all(signal.symmetric for signal in self.signals)

    @cached_property
    def log_odds(self) -> float:
        """The prior's log-odds on S = 1. An agent intends 1 where z + Y + this is positive."""
        return log_fraction(self.prior / (1 - self.prior))

    def weights(self, state: int | None = None) -> tuple[Fraction, Fraction]:
        """Return the chances of S = 0 and S = 1: the prior, or certainty of a given state."""
        one = self.prior if state is None else Fraction(state)
        return 1 - one, one

    @cached_property
    def whole_weights(self) -> tuple[int, int]:
        """The least integers that are in proportion to the chances of S = 0 and S = 1."""
        one, both = self.prior.as_integer_ratio()
        return both - one, one

    def require_standard(self, call: str) -> None:
        """Refuse, on behalf of a call that rests on the paper's model, any other."""
        if not self.standard:
            raise ValueError(
                f"{call} needs the paper's model: one signal for all agents, an even prior, "
                "and no coins or trembles"
            )

    def signal_numbers(self, n: int) -> Int32s:
        """Return the place in `signals` of the signal of each of the graph's n vertices."""
        return np.array(self.assignment, np.int32) if self.assignment else np.zeros(n, np.int32)

    def signal_by_label(self, labels: Iterable[Hashable]) -> Signal | dict[Hashable, Signal]:
        """Return the shared signal; or where agents differ, that of each vertex's label."""
        if not self.assignment:
            return self.signal
        return {u: self.signals[kind] for u, kind in zip(labels, self.assignment, strict=True)}

    def coordinates(self, values: Array) -> Floats:
        """Apply each vertex's `Signal.coordinates` to its column of private signals."""
        return self._by_column(values, lambda signal, some: signal.coordinates(some))

    def first_log_odds(self, values: Array) -> Floats:
        """Return Z_u(1), the log-odds of S = 1, for a column of private signals for each vertex."""
        return self._by_column(values, lambda signal, some: signal.log_ratio(some)) + self.log_odds

    def _by_column(self, values: Array, function: Callable[[Signal, Array], Array]) -> Floats:
        kinds, result = self.signal_numbers(values.shape[-1]), np.empty(values.shape)
        for kind, signal in enumerate(self.signals):
            columns = kinds == kind if self.assignment else slice(None)
            result[..., columns] = function(signal, values[..., columns])
        return result

    def first_leads(self, values: Array) -> Floats:
        """Return numbers with the exact sign of Z_u(1)."""

        def leads(signal: Signal, some: Array) -> Array:
            if isinstance(signal, Finite):
                return np.array(self._level_leads(signal))[signal.level(some)]
            return signal.log_ratio(some) + self.log_odds

        return self._by_column(values, leads)

    def drawn_actions(self, intentions: Floats, rng: np.random.Generator) -> NDArray[np.int8]:
        """Toss the coins and the trembles, given the chances of intending 1."""
        if not self.random:
            return (intentions > 0.5).astype(np.int8)
        chances = float(self.tremble) + float(1 - 2 * self.tremble) * intentions
        return (rng.random(intentions.shape) < chances).astype(np.int8)

    def restricted(self, vertices: Iterable[int]) -> Model:
        """Return the model on a subgraph, whose vertex k is the k-th of these."""
        if not self.assignment:
            return self
        return self.with_signals([self.signals[self.assignment[u]] for u in vertices])

    def with_signals(self, by_vertex: Sequence[Signal]) -> Model:
        """Return the model in which each vertex has this signal."""
        places: dict[Signal, int] = {}
        assignment = tuple(places.setdefault(signal, len(places)) for signal in by_vertex)
        return replace(self, signals=tuple(places), assignment=assignment * (len(places) > 1))

    def alone(self, kind: int) -> Model:
        """Return the model in which every agent has `signals[kind]`."""
        if len(self.signals) == 1:
            return self
        return replace(self, signals=(self.signals[kind],), assignment=())

    def each_alone(self) -> list[Model]:
        """Return `alone` for each of `signals`."""
        return [self.alone(kind) for kind in range(len(self.signals))]

    def played(self, intention: Fraction | int) -> Fraction:
        """Return the chance of playing an action that is intended with this chance."""
        return self.tremble + (1 - 2 * self.tremble) * intention

    def first_intentions(self, signal: Finite) -> list[Fraction | int]:
        """Return the chance that an agent with this signal intends 1 in round 1, by level."""
        return [int(lead > 0) if lead else self.ties.plays[0] for lead in self._level_leads(signal)]

    def _level_leads(self, signal: Finite) -> list[int]:
        zero, one = self.whole_weights
        pairs = zip(signal.weights0, signal.weights1, strict=True)
        leads = (one * w1 - zero * w0 for w0, w1 in pairs)
        return [(lead > 0) - (lead < 0) for lead in leads]

    def first_one(self, signal: Finite) -> int:
        """Return the lowest level that surely intends 1 in round 1, or one past the last."""
        return [*self.first_intentions(signal), 1].index(1)

    def to_dict(self) -> dict[str, str]:
        """Return the model as saved results hold it. Even priors and no tremble are left out."""
        facts = {"signal": " | ".join(map(str, self.signals)), "ties": self.ties.name}
        if self.prior != HALF:
            facts["prior"] = str(self.prior)
        if self.tremble:
            facts["tremble"] = str(self.tremble)
        return facts | {"rule": self.rule}

    def __str__(self) -> str:
        facts = self.to_dict()
        signal, rule = facts.pop("signal"), facts.pop("rule")
        words = [signal, *(f"{name} {value}" for name, value in facts.items())]
        return ", ".join(words if rule == "bayes" else [f"rule {rule}", *words])


def as_model(
    signal: Signals,
    ties: str = "own",
    *,
    prior: Number = HALF,
    tremble: Number = 0,
    rule: str = "bayes",
    labels: Iterable[Hashable] | None = None,
) -> Model:
    """Check the arguments that describe a model.

    `labels` names the vertices in order. Without it, all agents must have the same signal.
    """
    if rule not in RULES:
        raise ValueError(f"unknown rule {rule!r}: choose from {', '.join(RULES)}")
    chance, slip = rational(prior, "the prior"), rational(tremble, "the tremble")
    if not 0 < chance < 1:
        raise ValueError(f"the prior is P[S = 1], and must lie strictly between 0 and 1: {prior}")
    if not 0 <= slip < HALF:
        raise ValueError(f"the tremble must be at least 0 and below 1/2, not {tremble}")
    acting = as_tie_rule(ties), chance, slip, rule
    if not hasattr(signal, "keys"):  # a mapping, or a pandas Series
        return _with_one_signal(as_signal(signal), *acting)
    if labels is None:
        raise ValueError("here all agents must have the same signal: give one, not a mapping")
    return Model((), *acting).with_signals(_by_vertex(signal, labels))


@lru_cache(maxsize=64, typed=True)
def _with_one_signal(
    signal: Signal, ties: TieRule, prior: Fraction, tremble: Fraction, rule: str
) -> Model:
    """Equal arguments give one object, so that a loop of small calls finds its properties once."""
    return Model((signal,), ties, prior, tremble, rule)


def _by_vertex(signals: Any, labels: Iterable[Hashable]) -> list[Signal]:
    read: dict[Hashable, Signal] = {None: NoSignal()}
    by_vertex = []
    for label in labels:
        try:
            given = signals[label]
        except KeyError:
            raise ValueError(
                f"no signal is given for the agent {label!r}: give every agent one, "
                "or None if it has no signal"
            ) from None
        if isinstance(given, float) and math.isnan(given):  # how pandas holds None
            given = None
        if not isinstance(given, Hashable) or given not in read:
            try:
                read[given] = as_signal(given)
            except ValueError as error:
                raise ValueError(f"agent {label!r}: {error}") from None
        by_vertex.append(read[given])
    return by_vertex
