"""The graphs that lead so far. Merging is commutative, so the order of the work does not count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

import topo
from dynamics.results.probability import Probability
from dynamics.search.masks import Code, to_graph
from dynamics.search.problem import Problem

_MARGIN = 2e-9  # an exact float is right to a relative 1e-9


def span(score: Probability, best: bool) -> tuple[Fraction | float, Fraction | float]:
    """The least and the most that a score may be worth, on a scale on which more leads.

    The scores of one search either all have fractions, or are all compared by their logs.
    """
    low: Fraction | float
    high: Fraction | float
    if score.fraction is not None:
        low = high = score.fraction
    else:
        low, high = score.log_low * (1 + 1e-14) - _MARGIN, score.log_high * (1 - 1e-14) + _MARGIN
    return (-high, -low) if best else (low, high)


@dataclass
class Standings:
    """The graphs not known to fall short of the first k, and what became of the others.

    Attributes:
        bar: A score that k different graphs are known to reach, if there is one yet.
        repeats: Whether isomorphic graphs may be offered, which the generator never does.
        tiers: The graphs of each score. A tier keeps its first few, and one more than is
            reported, which shows that there were more.
        counts: How many candidates each rule removed, and how many were `"solved"`.
    """

    problem: Problem
    bar: Probability | None = None
    repeats: bool = False
    tiers: dict[Probability, list[Code]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, tiers: Iterable[tuple[Probability, list[Code]]]) -> None:
        """Enter graphs with their scores, and drop those that k others strictly beat."""
        for score, codes in tiers:
            if self.admits(score):
                self.tiers[score] = self._first_few([*self.tiers.get(score, []), *codes])
        ahead = 0
        for score in sorted(self.tiers, key=self._span, reverse=True):
            ahead += len(self.tiers[score])
            if ahead >= self.problem.k:
                if self.bar is None or self._span(score) > self._span(self.bar):
                    self.bar = score
                break
        self.tiers = {score: codes for score, codes in self.tiers.items() if self.admits(score)}

    def merge(self, other: Standings) -> None:
        self.add(other.tiers.items())
        self.counts.update(other.counts)

    def admits(self, score: Probability) -> bool:
        return self.bar is None or self._span(score)[1] >= self._span(self.bar)[0]

    def ranking(self) -> list[tuple[Probability, Code]]:
        """Return the graphs in order, the leaders first."""
        entries = [(score, code) for score, codes in self.tiers.items() for code in codes]
        return sorted(entries, key=lambda entry: (-self._worth(entry[0]), entry[1]))

    def _span(self, score: Probability) -> tuple[Fraction | float, Fraction | float]:
        return span(score, self.problem.best)

    def _worth(self, score: Probability) -> Fraction | float:
        value = score.fraction or (score.log_high if score.log is None else score.log)
        return -value if self.problem.best else value

    def _first_few(self, codes: list[Code]) -> list[Code]:
        most = max(self.problem.max_graphs, self.problem.k) + 1
        return distinct(sorted(codes), most) if self.repeats else sorted(codes)[:most]


def distinct(codes: Iterable[Code], most: int) -> list[Code]:
    """Return the first graph of each isomorphism class, up to so many."""
    classes: dict[topo.CanonicalForm, Code] = {}
    for code in codes:
        classes.setdefault(form_of(code), code)
        if len(classes) == most:
            break
    return list(classes.values())


@lru_cache(maxsize=2**14)
def form_of(code: Code) -> topo.CanonicalForm:
    return topo.canonical_form(to_graph(code))
