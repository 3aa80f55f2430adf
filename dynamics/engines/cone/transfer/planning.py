"""Which cones take the transfer-matrix method."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dynamics.engines.cone import ordering
from dynamics.engines.cone.meter import JobMeter
from dynamics.engines.cone.players import Players
from dynamics.engines.cone.shapes import Cone, Threshold
from dynamics.engines.cone.tables import KEY_BITS
from dynamics.engines.cone.transfer.order import Order, best_order
from dynamics.engines.cone.transfer.ports import Ports, Rules, ports_of, rules_of
from dynamics.engines.cone.transfer.tree import CASE_BYTES, NODE_BYTES

_MANY_PORTS = 7  # with fewer, joins make the message as quickly
_JOIN_WORK, _JOINED_VIEW_WORK = 1e6, 30  # about the least that they spend in all, and on a row


class Plan(NamedTuple):
    """The largest branch of a cone, the order of its ports, and the cone without it."""

    ports: Ports
    order: Order
    rest: Cone

    @property
    def join_work(self) -> float:
        """About the least that the branch would cost by joins."""
        return _JOIN_WORK + _JOINED_VIEW_WORK * self.order.views

    @property
    def memory(self) -> float:
        """About the bytes that the tree of first actions takes."""
        return (CASE_BYTES + 3 * NODE_BYTES) * self.ports.cases


def plan_of(cone: Cone, players: Players, meter: JobMeter) -> Plan | None:
    """Return how to get the root's error, unless it is better left to joins."""
    if cone.round != 3 or not players.finite(cone.kind):
        return None
    if all(len(branch.ports) < _MANY_PORTS for branch in cone.branches):
        return None
    return meter.remembered((players, "transfer", cone), partial(_plan, cone, players, meter))


def _plan(cone: Cone, players: Players, meter: JobMeter) -> Plan | None:
    def rules_for(port: Threshold) -> Rules:
        return meter.remembered((players, "rules", port), partial(rules_of, port, players, meter))

    *others, branch = sorted(cone.branches, key=lambda branch: len(branch.ports))
    ports = ports_of(branch, players, rules_for)
    if ports.states >> KEY_BITS:
        return None
    plan = Plan(ports, best_order(ports, meter), replace(cone, branches=tuple(others)))
    if (work := plan.order.work) > plan.join_work:
        # Joins need not form a chain, which can pay where a few ports share many leaves.
        meter.expect(plan.join_work)
        if ordering.counted_order(branch.network(3), plan.join_work, meter).work < work:
            return None
    return plan
