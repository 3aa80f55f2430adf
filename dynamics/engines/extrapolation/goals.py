"""How narrow the bars should be, and which figures need an estimate at all."""

import numpy as np

from dynamics.engines.extrapolation.figures import EVENTS, MEAN, Figures
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities
from topo.runtime.arrays import Flags, Floats

# The half-widths aimed at when no tolerance is given:
_MEAN_SHARE, _FINEST_MEAN, EVENT_HALF_WIDTH = 0.05, 0.0005, 0.02


class Goal:
    """The rows, of the rounds and then the limit, in which the answer so far is too wide.

    Attributes:
        means: Those rows for the mean error.
        floors: The proved lower bounds in every row, of the agents' errors and their mean.
        events: Those rows for the three events, which only a whole graph has.
    """

    def __init__(self, query: Query, known: Curves) -> None:
        self._tolerance, limit = query.tolerance, query.rounds is None
        errors, events = known.errors, known.events
        assert known.limit_errors is not None
        assert known.limit_events is not None
        assert events is not None
        if limit:
            errors, events = known.limit_errors[None], known.limit_events[None]
        least = np.exp(errors.log_proved_low[:, query.agents])
        self.floors: Floats = np.column_stack([least, least.mean(axis=1)])
        low, high = (ends[:, query.agents].mean(axis=1) for ends in _ends(errors))
        self.means: Flags = high - low > 2 * self._for_mean(low)
        if query.method == "sampled":
            self.means = np.asarray(errors.kind[:, query.agents].any(axis=1))
        low, high = _ends(events)
        self.events: Flags = (high - low).max(axis=1) > 2 * self._for_events()
        self.events &= query.scope.entire
        self._rows = slice(-1, None) if limit else slice(None)

    def excess(self, figures: Figures) -> float:
        """Return the largest ratio of a bar that is needed to the bar that is wanted."""
        value = figures.value[self._rows]
        widths, rows = np.where(figures.vouched, figures.half_width, np.inf)[self._rows], len(value)
        means = widths[:, MEAN] / self._for_mean(value[:, MEAN])
        events = widths[:, EVENTS].max(axis=1) / self._for_events()
        needed = np.append(means[self.means[:rows]], events[self.events[:rows]])
        return float(needed.max(initial=0))

    def _for_mean(self, mean: Floats) -> Floats | float:
        if self._tolerance:
            return self._tolerance / 2
        return np.maximum(_MEAN_SHARE * mean, _FINEST_MEAN)

    def _for_events(self) -> float:
        return self._tolerance / 2 if self._tolerance else EVENT_HALF_WIDTH


def _ends(probabilities: Probabilities) -> tuple[Floats, Floats]:
    return np.exp(probabilities.log_low), np.exp(probabilities.log_high)
