"""The figures that a query wants from a run, and the bars that are put on them.

The columns are the agents asked about, their mean, and the chances that all are wrong, that they
disagree and that all are right.
"""

from typing import NamedTuple

import numpy as np

from dynamics.engines.extrapolation.bars import Record, bends, extrapolate
from dynamics.results.probability import Probabilities
from topo.runtime.arrays import Flags, Floats

AGENTS, MEAN, EVENTS = slice(-4), -4, [-1, -3, -2]  # the events in the order of `Curves`
_MOST_TO_COME = 0.2  # of the mean error; if later rounds may move it more, there is no limit


class Figures(NamedTuple):
    """Values, half-widths, and whether the engine vouches for them, by round and column."""

    value: Floats
    half_width: Floats
    vouched: Flags

    def probabilities(self) -> Probabilities:
        """Return estimates where they are vouched for. Nothing is known of the others."""
        value = np.clip(self.value, 0, 1)
        found = Probabilities.estimated(value, value - self.half_width, value + self.half_width)
        found[~self.vouched] = Probabilities.unknown(())
        return found


def figures_of(errors: Floats, events: Floats) -> Floats:
    """Lay out a run's errors by round and agent, and its chances of two of the events."""
    return np.column_stack([errors, errors.mean(axis=1), events, 1 - events.sum(axis=1)])


def by_round(records: list[Record], floors: Floats, *, ties: bool) -> Figures:
    """Extrapolate the runs. A bar allows for the whole correction being wrong, and for noise.

    `floors` are proved lower bounds on the errors and their mean, by round or for all rounds.
    """
    value, correction, noise, sound = extrapolate(records, ties=ties)
    # The smallest runs can be so starved that their bias is out of proportion to their shortfall.
    smallest, bent = min(record.vectors for record in records), bends(records, MEAN)
    larger = extrapolate([record for record in records if record.vectors > smallest], ties=ties)
    value[bent], correction[bent], noise[bent] = (part[bent] for part in larger[:3])
    largest = max(record.vectors for record in records)
    measured = np.mean([r.figures for r in records if r.vectors == largest], axis=0)
    # A steep line would cross the floor, so an error falls to it exponentially, from that slope.
    errors, falls = value[:, : MEAN + 1], correction[:, : MEAN + 1]
    room = errors + falls - floors[: len(value)]
    falling = (errors < measured[:, : MEAN + 1]) & (room > 0)
    kept = -room[falling] * np.expm1(-falls[falling] / room[falling])
    errors[falling] += falls[falling] - kept
    falls[falling] = kept
    # One agent's line can be level by luck, so each is allowed the mean's correction as well.
    share = correction[:, [MEAN]] / np.maximum(measured[:, [MEAN]], 1e-300)
    correction[:, AGENTS] = np.maximum(correction[:, AGENTS], share * measured[:, AGENTS])
    half_width = np.hypot(correction, noise)
    best = {record.kind: record.figures for record in records if record.vectors == largest}
    if len(best) == 2:
        # Simpler agents stop learning too soon, and noise makes the others learn too much. So
        # once the simpler ones err more, the truth may lie between the two, and off their line.
        between = best[0][:, MEAN] > best[1][:, MEAN]
        value[between] = best[1][between]
        half_width[between] = np.hypot(half_width, best[0] - best[1])[between]
    # An event that is too rare to be measured may hold three of the heaviest samples.
    rare = 2 * half_width >= np.minimum(value, 1 - value)
    half_width += rare * 3 / sum(record.trials for record in records)
    vouched = np.repeat(sound[:, None], value.shape[1], axis=1)
    vouched[:, : MEAN + 1] &= measured[:, : MEAN + 1] > 0
    return Figures(value, half_width, vouched)


def still_to_come(figures: Figures) -> Floats:
    """Return how far each figure may yet move: twice as far as in the last third of the rounds.

    That is exact for a figure that approaches its limit as slowly as 1/t.
    """
    value = figures.value
    moved = np.asarray(2 * abs(value[2 * len(value) // 3 - 1] - value[-1]))
    share = moved[MEAN] / max(value[-1, MEAN], 1e-300)
    moved[AGENTS] = np.maximum(moved[AGENTS], share * value[-1, AGENTS])
    return moved


def with_limit(figures: Figures, *, agree: bool) -> Figures:
    """Add a row for the limit. If the agents are known to `agree` there, they share the mean."""
    moved, (value, half_width, vouched) = still_to_come(figures), (x[-1].copy() for x in figures)
    vouched &= vouched[MEAN] and moved[MEAN] <= _MOST_TO_COME * value[MEAN]
    moved[: MEAN + 1] = np.minimum(moved[: MEAN + 1] / 2, value[: MEAN + 1] / 2)
    value[: MEAN + 1] -= moved[: MEAN + 1]  # errors only fall
    half_width += moved
    if agree:
        error = value[MEAN]
        value[:], half_width[:], vouched[:] = error, half_width[MEAN], vouched[MEAN]
        value[EVENTS], half_width[EVENTS[2]] = (1 - error, error, 0), 0
    rows = zip(figures, (value, half_width, vouched), strict=True)
    return Figures(*(np.vstack(both) for both in rows))
