"""The factors of agents of horizon 1 and 2, in which only counts of first actions matter."""

import numpy as np

from dynamics.engines.cone import masses
from dynamics.engines.cone.beliefs import Beliefs
from dynamics.engines.cone.masses import EPSILON, Ring
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.shapes import Leaves, Threshold
from dynamics.engines.cone.tables import KEY_BITS, ROW_WORK, Table, collect, ranges
from dynamics.query.budget import OutOfBudget


def leaves_table(leaves: Leaves, beliefs: Beliefs, ring: Ring, meter: JobMeter) -> Table:
    """Key: the number of ones, once for each observer."""
    count, bits = leaves.count, leaves.count.bit_length()
    if bits * leaves.observers > KEY_BITS:
        raise OutOfBudget
    _afford(count, meter)
    keys = np.arange(count + 1) * sum(1 << bits * k for k in range(leaves.observers))
    weights = masses.binomial(count, beliefs.first_masses(ring), ring)
    return Table(keys, weights, count * (beliefs.slack + 4 * EPSILON))


def threshold_table(agent: Threshold, beliefs: Beliefs, ring: Ring, meter: JobMeter) -> Table:
    """Key: the named first actions, the agent's own two, and the shared agents' zeros.

    Those zeros and the ones that the `Leaves` count must add up to `agent.shared`.
    """
    degree, named, shared = agent.degree, agent.named, agent.shared
    private = degree - named - shared
    _afford(4 * (named + shared + 1) * (private + 1) + (4 * (shared + 1) << named), meter)
    meter.charge(beliefs.mass_work(3 * degree))
    ones = np.repeat(np.arange(degree + 1), 2)
    y, tolerance, leads = beliefs.after_counts(np.full(len(ones), degree), ones)
    first = beliefs.first.take(np.arange(len(ones)) & 1)
    parents, histories = beliefs.split(first, y, tolerance, 2, leads)
    order = np.argsort(parents, kind="stable")
    ones, histories = ones[parents[order]], histories.take(order)

    outside = np.arange(named + shared + 1)
    seen, rows = ranges(ones.searchsorted(outside), ones.searchsorted(outside + private, "right"))
    weights = masses.binomial(private, beliefs.first_masses(ring), ring)[ones[rows] - seen]
    terms = masses.multiply(beliefs.masses(histories, ring)[rows], weights, ring)
    keys, sums = collect(seen << 2 | histories.own[rows], terms, ring)

    zeros, actions = np.divmod(np.arange((shared + 1) << named), 1 << named)
    totals = shared - zeros + np.bitwise_count(actions)
    cases, rows = ranges(
        (keys >> 2).searchsorted(totals), (keys >> 2).searchsorted(totals, "right")
    )
    keys = (zeros[cases] << 2 | keys[rows] & 3) << named | actions[cases]
    return Table(keys, sums.take(rows, 0), (private + 1) * (beliefs.slack + 6 * EPSILON))


def _afford(rows: int, meter: JobMeter) -> None:
    meter.reserve(160 * rows)
    meter.charge(5 * STEP + 2 * ROW_WORK * rows)
