"""The graphs that lead so far. Merging is commutative, so the order of the work does not count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import topo
from dynamics.search.masks import Code, to_graph
from dynamics.search.problem import Problem
from dynamics.search.scores import Score, Span, proved_span, worth


@dataclass
class Standings:
    """The graphs not proved to fall short of the first k, and what became of the others.

    Attributes:
        incumbent: A score that k different graphs are proved to reach, if there is one yet.
        repeats: Whether isomorphic graphs may be offered, which the generator never does.
        tiers: The graphs of each score. Of those that tie exactly it keeps the first few: one
            more than is reported, which shows that there were more.
        counts: How many candidates each rule removed, and how many were `"solved"`.
    """

    problem: Problem
    incumbent: Score | None = None
    repeats: bool = False
    tiers: dict[Score, list[Code]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, tiers: Iterable[tuple[Score, list[Code]]]) -> None:
        """Enter graphs with their scores, and drop those that k others are proved to beat."""
        for score, codes in tiers:
            if self.admits(score):
                self.tiers[score] = self._first_few([*self.tiers.get(score, []), *codes])
        ahead = 0
        for score in sorted(self.tiers, key=self._span, reverse=True):
            ahead += len(self.tiers[score])
            if ahead >= self.problem.k:
                self.incumbent = higher(self.problem, self.incumbent, score.proved)
                break
        self.tiers = {score: codes for score, codes in self.tiers.items() if self.admits(score)}

    def merge(self, other: Standings) -> None:
        self.add(other.tiers.items())
        self.counts.update(other.counts)

    def ranking(self) -> list[tuple[Score, Code]]:
        """Return the graphs in order, the leaders first."""
        entries = [(score, code) for score, codes in self.tiers.items() for code in codes]
        entries.sort(key=lambda entry: entry[1])
        return sorted(entries, key=lambda entry: worth(entry[0], self.problem.best), reverse=True)

    def admits(self, score: Score) -> bool:
        """Whether nothing proves the score to be behind the incumbent."""
        return self.incumbent is None or self._span(score).most >= self._span(self.incumbent).least

    def _span(self, score: Score) -> Span:
        return proved_span(score, self.problem.best)

    def _first_few(self, codes: list[Code]) -> list[Code]:
        most = max(self.problem.max_graphs, self.problem.k) + 1
        return distinct(sorted(codes), most) if self.repeats else sorted(codes)[:most]


def higher(problem: Problem, *scores: Score | None) -> Score | None:
    """Return the first of these scores that is proved to reach the most."""
    known = [score for score in scores if score is not None]
    return max(known, key=lambda score: proved_span(score, problem.best), default=None)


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
