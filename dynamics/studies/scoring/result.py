"""The result of `score`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dynamics.engines.views import SCORED
from dynamics.numerics.rationals import Number
from dynamics.query.query import Query
from dynamics.results.storage import Saved
from dynamics.results.tables import label_column
from dynamics.studies.scoring.games import ABSENT, Games
from dynamics.studies.scoring.predictions import STATUSES, Predictions
from dynamics.studies.scoring.summary import TREMBLES, ScoreSummary, summarise
from topo.errors import plural

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False, eq=False)
class Scores(Saved):
    """Each decision beside what each rule would have done.

    Attributes:
        query: The graph and the model.
        games: What was played.
        predictions: What each rule intends.
    """

    query: Query
    games: Games
    predictions: dict[str, Predictions]

    def model(self) -> dict[str, str]:
        """Return the model, as saved results hold it."""
        return {name: x for name, x in self.query.model.to_dict().items() if name != "rule"}

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each decision and rule.

        The columns are `game`, `round`, `agent`, `action`, `rule`, `belief` (that S = 1),
        `prediction` (the chance that the rule intends 1) and `status`. That is `"scored"`,
        `"impossible"`, `"missing"` or `"out of reach"`; the last three have no figures.
        """
        import pandas
        from scipy.special import expit

        games, rules = self.games, list(self.predictions)
        held = np.arange(games.actions.shape[1]) < games.lengths[:, None]
        game, t, u, rule = np.nonzero(
            np.broadcast_to(held[..., None, None], (*games.actions.shape, len(rules)))
        )
        log_odds, intention, status = (
            np.stack(part)[rule, game, t, u]
            for part in zip(*self.predictions.values(), strict=True)
        )
        actions = games.actions[game, t, u].astype(np.int64)
        frame = pandas.DataFrame(
            {
                "game": label_column(games.names, 1)[game],
                "round": t + 1,
                "agent": label_column(self.query.graph.labels, 1)[u],
                "action": pandas.arrays.IntegerArray(actions, actions == ABSENT),
                "rule": np.array(rules, object)[rule],
                "belief": expit(log_odds),
                "prediction": intention,
                "status": np.array([STATUSES[k] for k in sorted(STATUSES)], object)[status],
            }
        )
        if games.subjects is not None:
            frame["subject"] = games.subjects[game, u]
        frame.attrs = self.model()
        return frame

    def summary(self, trembles: Iterable[Number] = TREMBLES) -> ScoreSummary:
        """Return the shares matched, and if the model has a tremble, the fit of each rule.

        For the fit, Bayes is solved again at each of `trembles`. An empty list skips it.
        """
        return summarise(self.query, self.games, self.predictions, trembles)

    def __repr__(self) -> str:
        decisions = int(self.games.lengths.sum()) * self.query.graph.n
        scored = ", ".join(
            f"{rule} scores {np.count_nonzero(found.status == SCORED):,}"
            for rule, found in self.predictions.items()
        )
        return (
            f"<Scores: {plural(decisions, 'decision')} in {plural(len(self.games.names), 'game')}; "
            f"{scored}; {self.query.model}>"
        )
