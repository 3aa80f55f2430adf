"""The error in round 3 beside one large branch, whose message is never held.

Given the first actions, the ports' second actions depend on each other only through the leaves
that they share. So the ports are taken one at a time, by the transfer-matrix method. A *state* is
what the leaves met so far add to the tallies of the ports still to come.

`ports` reads a branch, `order` chooses the order of its ports, and `planning` decides whether the
method pays. `walk` multiplies the `matrices` along the `tree` of first actions, into views that
`outside` meets with the rest of the cone.
"""

from dynamics.engines.cone.transfer.outside import meeting_work
from dynamics.engines.cone.transfer.planning import Plan, plan_of
from dynamics.engines.cone.transfer.walk import log_error

__all__ = ["Plan", "log_error", "meeting_work", "plan_of"]
