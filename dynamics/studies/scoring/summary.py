"""Shares matched and likelihoods, with 95% bars that treat each game as one observation."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from dynamics.engines.views import SCORED
from dynamics.numerics.rationals import Number, rational
from dynamics.query.query import Query
from dynamics.results.storage import Saved
from dynamics.studies.scoring.games import Games
from dynamics.studies.scoring.predictions import STATUSES, Predictions, predict
from topo.runtime import clopper_pearson, task
from topo.runtime.arrays import Array, Flags, Floats

if TYPE_CHECKING:
    import pandas

TREMBLES = ("1/100", "1/40", "1/20", "1/10", "3/20", "1/5", "1/4", "3/10", "2/5")
_TAIL = 0.025


@dataclass(frozen=True, repr=False, eq=False)
class ScoreSummary(Saved):
    """Frames that sum up a `Scores`. Printing it shows all but `by_subject` and `likelihoods`.

    A share is the mean chance that the rule intends the action that was played, so a coin counts
    as half a match. `low` and `high` are its 95% bar, and the statuses are counted beside it.

    Attributes:
        overall: By rule, for all its decisions, for those that every rule scores, and for those
            of them on which the rules differ.
        by_round: The same by round.
        by_subject: The same by subject, or by agent if no subjects were named.
        likelihoods: The log-likelihood of each rule at each tremble of the grid, on the decisions
            that all of them score. It is `None` without trembles, as are the two below.
        fit: Each rule's best tremble of that grid.
        comparison: For two rules at their best, the first's log-likelihood less the second's.
    """

    overall: pandas.DataFrame
    by_round: pandas.DataFrame
    by_subject: pandas.DataFrame
    likelihoods: pandas.DataFrame | None = None
    fit: pandas.DataFrame | None = None
    comparison: pandas.DataFrame | None = None

    def to_dict(self) -> dict[str, pandas.DataFrame | None]:
        """Return the frames by name."""
        return dict(vars(self))

    def sections(self) -> Iterator[tuple[str, pandas.DataFrame]]:
        """Yield the frames that are printed, each with its heading."""
        yield "Share of decisions matched, with 95% bars clustered by game", self.overall
        yield (
            "By round",
            self.by_round[self.by_round["decisions"] == "all"].drop(columns="decisions"),
        )
        if self.likelihoods is not None and self.fit is not None:
            grid = ", ".join(dict.fromkeys(self.likelihoods["tremble"]))
            yield f"The best tremble among {grid}", self.fit
        if self.comparison is not None and len(self.comparison):
            yield (
                "Log-likelihood of the rule less that of the rival, at their best",
                self.comparison,
            )

    def __repr__(self) -> str:
        tables = (f"{title}:\n{x.round(3).to_string(index=False)}" for title, x in self.sections())
        return "\n\n".join(tables)


def summarise(
    query: Query, games: Games, predictions: dict[str, Predictions], trembles: Iterable[Number]
) -> ScoreSummary:
    """See `Scores.summary`."""
    import pandas

    if isinstance(trembles, str) or not isinstance(trembles, Iterable):
        raise ValueError(f"trembles must be a list, such as [{trembles!r}]")
    grid = [rational(tremble, "each tremble") for tremble in trembles]
    if not all(0 < tremble < 0.5 for tremble in grid):
        raise ValueError("each tremble of the grid must lie strictly between 0 and 1/2")
    shape, tremble = games.actions.shape, query.model.tremble
    held = np.broadcast_to((np.arange(shape[1]) < games.lengths[:, None])[..., None], shape)
    intentions = np.array([found.intention for found in predictions.values()])
    common = ~np.isnan(intentions).any(axis=0)
    subsets = {"all": held}
    if len(predictions) > 1:
        subsets["scored by every rule"] = common
        subsets["rules differ"] = common & (np.ptp(intentions, axis=0) > 0)

    def shares(groups: Iterable[tuple[dict[str, Any], tuple[Any, ...]]]) -> pandas.DataFrame:
        game_of = np.broadcast_to(np.arange(shape[0])[:, None, None], shape)
        matches = {rule: _match(games, found) for rule, found in predictions.items()}
        rows = []
        for key, part in groups:
            for name, subset in subsets.items():
                for rule, found in predictions.items():
                    chosen = (x[part][subset[part]] for x in (game_of, matches[rule], found.status))
                    rows.append(
                        {**key, "decisions": name, "rule": rule, **_share(tremble, *chosen)}
                    )
        return pandas.DataFrame(rows)

    summary = ScoreSummary(
        shares([({}, (...,))]),
        shares(({"round": t + 1}, np.s_[:, t]) for t in range(shape[1])),
        shares(_subjects(query, games)),
    )
    if not (tremble and grid):
        return summary
    frames = _fit(query, games, predictions, common, sorted({*grid, tremble}))
    return ScoreSummary(
        summary.overall, summary.by_round, summary.by_subject, *map(pandas.DataFrame, frames)
    )


def _subjects(query: Query, games: Games) -> Iterator[tuple[dict[str, Any], tuple[Any, ...]]]:
    """Each subject, with the index of their decisions."""
    if games.subjects is None:
        yield from (({"agent": label}, np.s_[:, :, u]) for u, label in enumerate(query.graph))
        return
    for subject in dict.fromkeys(games.subjects.flat):
        if subject is not None:
            game, u = np.nonzero(games.subjects == subject)
            yield {"subject": subject}, (game, slice(None), u)


def _match(games: Games, found: Predictions) -> Floats:
    """The chance that the rule intends what was played; NaN where it is not scored."""
    return np.where(games.actions == 1, found.intention, 1 - found.intention)


def _log_likelihood(match: Floats, tremble: Fraction) -> Floats:
    return np.asarray(np.log(float(tremble) + float(1 - 2 * tremble) * match))


def _share(tremble: Fraction, game: Array, match: Floats, status: Array) -> dict[str, Any]:
    """One row of figures for some decisions."""
    counts = np.bincount(status, minlength=len(STATUSES)).tolist()
    game, match = game[status == SCORED], match[status == SCORED]
    sizes = np.bincount(game)
    share, low, high = _share_with_bar(np.bincount(game, match)[sizes > 0], sizes[sizes > 0])
    row = {"share": share, "low": low, "high": high, "matches": match.sum()}
    row |= {name.replace(" ", "_"): counts[key] for key, name in STATUSES.items()}
    return row | ({"log_likelihood": _log_likelihood(match, tremble).sum()} if tremble else {})


def _share_with_bar(matches: Array, sizes: Array) -> tuple[float, float, float]:
    """A Clopper–Pearson interval at the sample size that the spread between games implies.

    That size is at most the number of decisions. If the games show no spread, it is their number.
    """
    from scipy.special import ndtri, stdtrit

    games, total = len(sizes), sizes.sum()
    share = float(matches.sum() / total) if games else math.nan
    if games < 2:
        return share, math.nan, math.nan
    variance = ((matches - share * sizes) ** 2).sum() / total**2 * games / (games - 1)
    size = min(share * (1 - share) / variance, total) if variance > 1e-20 else games
    size *= (ndtri(_TAIL) / stdtrit(games - 1, _TAIL)) ** 2
    low, high = clopper_pearson(share * size, size)
    return share, float(low), float(high)


def _fit(
    query: Query,
    games: Games,
    predictions: dict[str, Predictions],
    common: Flags,
    grid: list[Fraction],
) -> tuple[list[dict[str, Any]], ...]:
    """The rows of `likelihoods`, `fit` and `comparison`."""
    from scipy.special import stdtrit

    logs = {}
    with task("Trembles", len(grid)) as advance:
        for tremble in grid:
            for rule, found in predictions.items():
                if rule == "bayes" and tremble != query.model.tremble:
                    other = replace(query, model=replace(query.model, tremble=tremble))
                    found = predict(other, games, rule, common)
                logs[rule, tremble] = _log_likelihood(_match(games, found), tremble)
            advance(1)
    common = ~np.isnan(sum(logs.values()))
    played = common.any(axis=(1, 2))
    by_game = {key: np.where(common, x, 0).sum(axis=(1, 2))[played] for key, x in logs.items()}
    best = {rule: max(grid, key=lambda x: by_game[rule, x].sum()) for rule in predictions}

    def row(rule: str, tremble: Fraction) -> dict[str, Any]:
        figures = {"log_likelihood": by_game[rule, tremble].sum(), "decisions": int(common.sum())}
        return {"rule": rule, "tremble": str(tremble), **figures}

    def compared(rule: str, rival: str) -> dict[str, Any]:
        gaps, count = by_game[rule, best[rule]] - by_game[rival, best[rival]], int(played.sum())
        lead, margin = gaps.sum(), math.nan
        if count > 1:
            margin = stdtrit(count - 1, 1 - _TAIL) * math.sqrt(count * gaps.var(ddof=1))
        better = rule if lead > margin else rival if lead < -margin else "undecided"
        bar = {"difference": lead, "low": lead - margin, "high": lead + margin}
        return {"rule": rule, "rival": rival, **bar, "better": better}

    return (
        [row(rule, tremble) for rule in predictions for tremble in grid],
        [row(rule, best[rule]) for rule in predictions],
        [compared(*pair) for pair in combinations(predictions, 2)],
    )
