"""What finitely many terms show of a local limit."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topo.canonical import canonical_form
from topo.errors import plural
from topo.graph import RootedGraph

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

CAVEAT = "Finitely many terms are evidence, not proof."
SHORT_RUN = 3  # equal terms that settle a ball, if they also agree two steps from the root
LONG_RUN = 5  # equal terms that settle it otherwise: random graphs often repeat a root's degree


class Term(NamedTuple):
    """The size, root, greatest degree and L of one graph. A lazy graph may leave them `None`."""

    n: int | None
    root: Hashable
    max_degree: int | None
    locality: float | None


class Subsequence(NamedTuple):
    """The terms that share one ball, and the known infinite graphs that have that ball."""

    indices: tuple[int, ...]
    ball: RootedGraph
    matches: tuple[str, ...]


def settled(classes: Sequence[int], least: int) -> bool:
    """Whether a sequence looks eventually constant.

    Its last run must have `least` terms or more, and be the longest. If that value was left
    before, the run must be more than twice as long as the value's earlier ones.
    """
    *earlier, (last, length) = ((k, len(list(run))) for k, run in groupby(classes))
    return length >= least and all(length > run * (2 if k == last else 1) for k, run in earlier)


@dataclass(frozen=True, eq=False, repr=False)
class LocalLimit:
    """The balls along a sequence of rooted graphs. See `local_limit`.

    Finitely many terms are evidence, not proof. Terms are indexed from 0.

    Attributes:
        radius: The greatest radius compared.
        terms: Each graph's size, root, greatest degree and L.
        classes: `classes[i, r]` numbers the class of term i's ball of radius r.
        last_ball: The last term's ball.
        subsequences: The convergent subsequences of Lemma 3.9 that show in these terms: the balls
            that are left and come back, up to the second half of the sequence. If the sequence
            converges there is one.
        least_run: How many equal terms it takes for a ball of this sequence to count as settled.
    """

    radius: int
    terms: tuple[Term, ...]
    classes: NDArray[np.int32]
    last_ball: RootedGraph
    subsequences: tuple[Subsequence, ...]
    least_run: int

    @cached_property
    def constant_from(self) -> tuple[int, ...]:
        """For each radius, the index from which the ball no longer changes."""
        indices = np.arange(1, len(self.terms) + 1)[:, None]
        return tuple((indices * (self.classes != self.classes[-1])).max(axis=0).tolist())

    @cached_property
    def settled_radius(self) -> int:
        """The greatest radius whose ball looks eventually constant, or −1 if there is none."""
        radii = reversed(range(self.radius + 1))
        return next((r for r in radii if settled(self.classes[:, r].tolist(), self.least_run)), -1)

    @property
    def converged(self) -> bool:
        """Whether the balls of the full radius look eventually constant."""
        return self.settled_radius == self.radius

    @property
    def ball(self) -> RootedGraph | None:
        """The limiting ball, or `None` if the sequence has not converged."""
        return self.last_ball if self.converged else None

    @property
    def matches(self) -> tuple[str, ...]:
        """The names of the known infinite graphs that have the limiting ball."""
        return self.subsequences[0].matches if self.converged else ()

    @property
    def match(self) -> str | None:
        """The name of the known graph that matches, if the radius is enough to single one out."""
        return self.matches[0] if len(self.matches) == 1 else None

    @property
    def degrees_bounded(self) -> bool | None:
        """Whether the last third of the terms sets no record in degree; `None` if unknown."""
        return _looks_bounded([term.max_degree for term in self.terms])

    @property
    def locality_bounded(self) -> bool | None:
        """Whether, in the last third, L (Definition 3.48) is finite and sets no record."""
        return _looks_bounded([term.locality for term in self.terms])

    def sentences(self) -> list[str]:
        """Say in plain language what the terms show."""
        if self.converged:
            start = self.constant_from[-1]
            lines = [
                f"The ball of radius {self.radius} is constant from term {self._name(start)}, "
                f"for the last {len(self.terms) - start} terms.",
                f"The limiting ball {_describe(self.subsequences[0])}.",
            ]
        else:
            inner = self.settled_radius
            lines = [f"The ball of radius {self.radius} does not settle in these terms."]
            if 1 < (run := len(self.terms) - self.constant_from[-1]) < self.least_run:
                lines.append(f"The last {run} terms agree, but it takes {self.least_run} to count.")
            lines += [f"The balls do settle up to radius {inner}."] * (inner > 0)
            for part in self.subsequences:
                shown = ", ".join(map(str, part.indices[:6])) + ", …" * (len(part.indices) > 6)
                lines.append(f"Terms {shown} share a ball that {_describe(part)}.")
        degrees = [term.max_degree for term in self.terms]
        localities = [term.locality for term in self.terms]
        return [*lines, _trend("The degree", degrees), _trend("L", localities), CAVEAT]

    def records(self) -> list[dict[str, Any]]:
        """Return one row for each term: its facts, and its ball's class at each radius."""
        return [
            {"term": index, **term._asdict(), **{f"class_{r}": k for r, k in enumerate(row)}}
            for index, (term, row) in enumerate(zip(self.terms, self.classes.tolist(), strict=True))
        ]

    def to_frame(self) -> pandas.DataFrame:
        """Return `records` as a table."""
        import pandas

        return pandas.DataFrame(self.records())

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain data, with balls as stored canonical forms."""
        names = "radius converged settled_radius constant_from matches degrees_bounded"
        return {
            **{name: getattr(self, name) for name in [*names.split(), "locality_bounded"]},
            "ball": str(canonical_form(self.last_ball)) if self.converged else None,
            "subsequences": [
                {**part._asdict(), "ball": str(canonical_form(part.ball))}
                for part in self.subsequences
            ],
            "terms": self.records(),
            "caveat": CAVEAT,
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the radius up to which each term agrees with the last, and with each subsequence."""
        from matplotlib.ticker import MaxNLocator

        from topo.censuses.plots import plain_axes

        ax = plain_axes(ax, 6.4, 3.8)
        targets = {
            f"term {part.indices[-1]}" + f" ({' or '.join(part.matches)})" * bool(part.matches): (
                part.indices[-1]
            )
            for part in self.subsequences[:6]
        } or {"the last term": -1}
        for name, index in targets.items():
            agreement = (self.classes == self.classes[index]).sum(axis=1) - 1
            ax.plot(agreement, marker="o", markersize=4, linewidth=1, label=name)
        for text in ax.legend(title="compared with", frameon=False).get_texts():
            text.set_parse_math(False)
        ax.set(xlabel="term", ylabel="radius up to which the balls agree")
        verdict = self._verdict()
        ax.set_title(verdict[0].upper() + verdict[1:], parse_math=False)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        return ax

    def _name(self, index: int) -> str:
        n = self.terms[index].n
        return str(index) if n is None else f"{index} (n = {n:,})"

    def _verdict(self) -> str:
        if not self.converged:
            return f"not settled at radius {self.radius}; evidence, not proof"
        match = f", matches {' or '.join(self.matches)}" if self.matches else ""
        return f"settled at radius {self.radius}{match}; evidence, not proof"

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    def __repr__(self) -> str:
        return f"<LocalLimit of {plural(len(self.terms), 'term')}: {self._verdict()}>"


def _looks_bounded(values: Sequence[float | None]) -> bool | None:
    known = [value for value in values if value is not None]
    cut = len(known) - max(1, len(known) // 3)
    if values[-1] is None:
        return None
    if math.inf in known[cut:]:
        return False
    earlier = [value for value in known[:cut] if value < math.inf]
    return max(known[cut:]) <= max(earlier) if earlier else None


def _trend(name: str, values: Sequence[float | None]) -> str:
    bounded = _looks_bounded(values)
    if bounded is None:
        return f"{name} cannot be judged from these terms."
    known = [value for value in values if value is not None]
    if bounded:
        return f"{name} appears bounded, by {max(set(known) - {math.inf}):,}."
    if max(known) == math.inf:
        return f"{name} appears unbounded: some terms have an edge with no way back."
    return f"{name} appears unbounded: it reaches {max(known):,}."


def _describe(part: Subsequence) -> str:
    if part.ball.n == 1:
        return "is a single vertex"
    match = " or ".join(part.matches) or "no known infinite graph"
    return f"has {part.ball.n:,} vertices and matches {match}"
