"""The light-cone engine: exact errors on graphs of any size, one agent's cone at a time.

`classing` cuts cones out of a graph and sorts them into the classes of `shapes`. `solver` turns a
class into tables: a branch's message is a product of factors (`counts`, `strategies`, `hubs`),
multiplied by `contraction` in the order that `ordering` plans, and `last_round` gets the error
from the messages. In round 3, `transfer` takes over beside a large branch, and `crowds` for many
equal ones. `players` holds all that depends on the signals. `schedule` spends the budget on
rounds, by the rules of `shares`, and `limits` on the limit. `attempts` deals their cones into jobs,
which share the tables of `store`. `plans` forecasts the work, and `runs` plays runs.
"""

from dynamics.engines.cone.cache import ConeCache
from dynamics.engines.cone.engine import CONES
from dynamics.engines.cone.plans import ConePlan, plan
from dynamics.engines.cone.runs import replay
from dynamics.engines.cone.schedule import errors

__all__ = ["CONES", "ConeCache", "ConePlan", "errors", "plan", "replay"]
