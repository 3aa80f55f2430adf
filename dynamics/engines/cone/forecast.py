"""What cones are likely to cost, from their shapes and from trials of their cheap tables.

How many histories occur is the great unknown: in a close-knit group they are far fewer than on a
lattice. A trial makes a message's factors, if they are cheap, and so shows that.
"""

import math
from collections import Counter
from collections.abc import Hashable
from itertools import compress
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone import crowds, hubs, ordering, symmetries, transfer
from dynamics.engines.cone.last_round import ITEM_WORK
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.players import players_of
from dynamics.engines.cone.shapes import (
    Branch,
    Cone,
    Factor,
    Leaves,
    Marginal,
    Message,
    Scope,
    Support,
    Threshold,
    Variable,
    crowd_size,
)
from dynamics.engines.cone.solver import Solver
from dynamics.engines.cone.store import Store
from dynamics.engines.cone.strategies import log_multisets
from dynamics.engines.cone.tables import ROW_BYTES, ROW_WORK
from dynamics.model import Model
from dynamics.numerics.masses import REAL
from dynamics.query.budget import Budget, OutOfBudget

# With a finite signal most histories never occur. An agent's action adds fewer bits to a table
# than its action before did, by this factor for a binary signal and degree 3 (fitted on
# lattices, and on trees, where news keeps coming).
_DECAY, _TREE_DECAY = 0.8, 0.96
_LEAST_BITS = 0.34  # that an action adds, however late, except on a line
_INTERVALS = 2.5  # about the most own histories that go with one view, on average
_PLANNING = 3e7  # joins are ordered as if for a job of this much work, at most
_WORTH_A_TRIAL, _TRIAL_SHARE = 3e5, 0.3  # a message's work, and the share of it for a trial
_CLEARLY_FEWER = 4  # times fewer rows than the model has, from which it is fitted again

# The work and the bytes of each step that a job needs. Jobs may share steps.
Steps = dict[Hashable, tuple[float, float]]

# The part of a cone whose messages the last round reads, and that round's work and bytes.
_LastRound = tuple[Cone, tuple[float, float]]


def work_of(steps: Steps) -> float:
    return sum(work for work, _ in steps.values())


def bytes_of(steps: Steps) -> float:
    return max(size for _, size in steps.values())


class _Contraction(NamedTuple):
    """A message's work and bytes, and its rows for one history of the root."""

    work: float
    size: float
    views: float


class Forecast:
    """Follows the solver's steps with a model of the tables' sizes in place of the tables.

    Trials may take `trial_work` in all, which the meter is not charged for.
    """

    def __init__(self, model: Model, meter: JobMeter, trial_work: float = 1) -> None:
        self._trials = JobMeter(Budget(trial_work, meter.memory), Store())
        self._solver = Solver(players_of(model), self._trials)
        self._levels = max(model.levels, 2)
        self._meter, self._interval_work = meter, max(s.mass_work for s in model.signals)
        self._halving = 1 + model.symmetric
        self._counted: dict[Message, float] = {}
        self._decays: dict[Branch, float] = {}
        self._messages: dict[Message, _Contraction] = {}

    def steps(self, cone: Cone, done: Steps) -> Steps:
        """Return the steps of a cone's error, other than those already `done`."""
        steps: Steps = {}
        rest, last = self._by_types(cone) or self._by_transfer(cone) or self._by_cells(cone)
        self._add_strategy(rest, cone.round - 2, steps, done)
        self._add_messages(rest, cone.round, steps, done)
        return steps | {cone: last}

    def _by_types(self, cone: Cone) -> _LastRound | None:
        if not crowds.may_have_crowd(cone):
            return None
        copies = Counter(cone.branches).items()
        sizes = [(n, math.ceil(self._tried_views(b, 3, crowds.SETUP_WORK))) for b, n in copies]
        types = [crowds.types(n, rows) for n, rows in sizes if crowds.is_crowd(n, rows)]
        others = [log_multisets(n, rows) for n, rows in sizes if not crowds.is_crowd(n, rows)]
        if not types:
            return None
        log_items = min(sum(map(math.log, types)) + sum(others), 600)
        items = max(2 * math.exp(log_items / 2), *types)
        work = crowds.SETUP_WORK * len(sizes) + 10 * len(cone.branches)
        return cone, (work + ITEM_WORK * items * math.log2(items), ROW_BYTES * items)

    def _by_transfer(self, cone: Cone) -> _LastRound | None:
        plan = transfer.plan_of(cone, self._solver.players, self._meter)
        if not plan or ITEM_WORK * (items := self._cells(plan.rest, 3)) > plan.join_work:
            return None
        work = plan.order.work + plan.order.views * transfer.meeting_work(items)
        work = 2 / self._halving * work + ITEM_WORK * items
        return plan.rest, (work, plan.memory + ROW_BYTES * items)

    def _by_cells(self, cone: Cone) -> _LastRound:
        now, before = cone.round, cone.round - 2
        cells = self._cells(cone, before)
        items = self._cells(cone, now) / cells
        work = self._interval_work * items
        if self._levels < math.inf:
            runs = [self._views(b, now) / self._views(b, before) for b in set(cone.branches)]
            items = max(2 * math.sqrt(items), min(max(runs, default=1), items))
            work = 2 * ITEM_WORK * items
        return cone, (4 * STEP + cells * (work + 20 * len(cone.branches)), ROW_BYTES * items)

    def _add_strategy(self, cone: Cone, round: int, steps: Steps, done: Steps) -> None:
        if round > 1 and (cone, round) not in done and (cone, round) not in steps:
            cells, slots = self._cells(cone, round), len(cone.branches)
            steps[cone, round] = 8 * STEP + cells * (6 + slots), cells * (130 + 10 * slots)
            self._add_strategy(cone, round - 1, steps, done)
            self._add_messages(cone, round, steps, done)

    def _add_messages(self, cone: Cone, round: int, steps: Steps, done: Steps) -> None:
        for branch in dict.fromkeys(cone.branches):
            self._add_message(Message(branch, round), steps, done)

    def _add_message(self, message: Message, steps: Steps, done: Steps) -> None:
        if message in done or message in steps:
            return
        steps[message] = self._contraction(message)[:2]
        for factor, _ in message.branch.network(message.round).factors:
            if isinstance(factor, Message):
                self._add_message(factor, steps, done)
            elif isinstance(factor, Marginal) and factor not in done:
                self._add_marginal(factor, steps, done)

    def _add_marginal(self, factor: Marginal, steps: Steps, done: Steps) -> None:
        cone, split = factor.cone, None
        if cone.round == 3 and self._levels < math.inf:
            split = hubs.split_of(factor, {b: self._views(b, 3) for b in cone.branches})
        if split:
            steps[factor] = split.work, 0
            self._add_messages(cone, 3, steps, done)
        else:
            self._add_strategy(cone, cone.round, steps, done)
            steps[factor] = 3 * STEP + 4 * ROW_WORK * self._cells(cone, cone.round), 0

    def _contraction(self, message: Message) -> _Contraction:
        if message not in self._messages:
            branch, network = message.branch, message.branch.network(message.round)
            entropies = self._bits(branch)
            sizes = [self._rows(factor, scope, entropies) for factor, scope in network.factors]
            guess = self._messages[message] = self._estimate(message, sizes, entropies)
            if guess.work > _WORTH_A_TRIAL and len(sizes) > 2:
                self._messages[message] = self._tried(message, guess, sizes)
        return self._messages[message]

    def _estimate(
        self, message: Message, sizes: list[float], entropies: dict[Variable, float]
    ) -> _Contraction:
        branch, network = message.branch, message.branch.network(message.round)
        work, rows = STEP * len(sizes) + 2 * ROW_WORK * sum(sizes), max(sizes)
        bits = [entropies.get(variable, 1) for variable in network.output]
        ports = len(branch.ports) * (message.round - 1)
        views, histories = 2 ** sum(bits[:ports]), 2 ** sum(bits[ports:])
        if len(sizes) > 2:
            order = ordering.best_order(network, sizes, entropies, _PLANNING, self._meter)
            saving = self._halving * (1 + bool(symmetries.worth_using(message, order, self._meter)))
            work, rows = work + order.work / saving, min(order.rows, ordering.SLICE_ROWS)
            views = max(min(views, order.output / histories), 1)
        return _Contraction(work, 4 * ROW_BYTES * max(rows, views), views)

    def _tried(self, message: Message, guess: _Contraction, sizes: list[float]) -> _Contraction:
        """Estimate again from the factors' true sizes, or from those of their own inputs."""
        network, guessed = message.branch.network(message.round), sum(sizes)
        factors = [factor for factor, _ in network.factors]
        self._trials.allow(_TRIAL_SHARE * guess.work)
        try:
            sizes = [float(len(table)) for table in self._solver.tables(factors, REAL)]
        except OutOfBudget:
            sizes = list(map(min, sizes, map(self._most_rows, factors)))
            if _CLEARLY_FEWER * sum(sizes) > guessed:
                return guess
        if decay := ordering.fitted_decay(network, sizes):
            self._decays[message.branch] = decay
        return self._estimate(message, sizes, ordering.entropies(network, decay))

    def _most_rows(self, factor: Factor) -> float:
        """Bound a marginal of horizon 3 by the views of its exposed branches, which are known."""
        if not (isinstance(factor, Marginal) and factor.cone.round == 3):
            return math.inf
        exposed = compress(factor.cone.branches, factor.exposed)
        return 2 * _INTERVALS * math.prod(self._views(branch, 3) for branch in exposed)

    def _rows(self, factor: Factor, scope: Scope, entropies: dict[Variable, float]) -> float:
        match factor:
            case Leaves() | Threshold():
                return factor.rows
            case Message(branch, round):
                heard = sum(entropies.get(action, 1) for action in scope if not action.agent)
                return float(self._views(branch, round) * 2**heard)
            case Marginal() | Support():
                return float(2 ** sum(entropies.get(variable, 1) for variable in scope))

    def _cells(self, cone: Cone, round: int) -> float:
        """Count the cells of the root's strategy: multisets of views, with some intervals each."""
        intervals, copies = min(self._levels, round + 1, _INTERVALS), Counter(cone.branches).items()

        def count(stake: float) -> float:
            log = sum(log_multisets(n, self._tried_views(b, round, stake)) for b, n in copies)
            return intervals * math.exp(min(log, cone.agents * math.log(self._levels), 600))

        return count(count(0) if len(copies) > 1 else 0)

    def _views(self, branch: Branch, round: int) -> float:
        """Count the rows of a message that go with one history of the root."""
        if round <= 2:
            return 2.0 ** (len(branch.ports) * (round - 1))
        return (
            self._counted.get(message := Message(branch, round)) or self._contraction(message).views
        )

    def _tried_views(self, branch: Branch, round: int, stake: float) -> float:
        """Count the same rows by a trial, where so much work depends on their number."""
        if round <= 2 or stake < _WORTH_A_TRIAL:
            return self._views(branch, round)
        if (message := Message(branch, round)) not in self._counted:
            self._trials.allow(_TRIAL_SHARE * stake)
            try:
                [table] = self._solver.tables([message], REAL)
            except OutOfBudget:
                return self._views(branch, round)
            heard = table.keys >> len(branch.ports) * (round - 1)
            self._counted[message] = len(table) / (1 + np.count_nonzero(np.diff(heard)))
        return self._counted[message]

    def _bits(self, branch: Branch) -> dict[Variable, float]:
        """The bits that each action adds to a table, as in a trial of an earlier round if any."""
        largest, _ = max(branch.earlier or [(branch, [])], key=lambda part: len(part[1]))
        if decay := self._decays.get(branch) or self._decays.get(largest):
            self._decays[branch] = decay
            return ordering.entropies(branch.network(branch.round), decay)
        entropies = {Variable(port, 1): 1.0 for port in branch.ports}
        for factor, scope in branch.factors:
            if isinstance(factor, Threshold | Marginal):
                actions = [variable for variable in scope if variable.round]
                agent = factor if isinstance(factor, Threshold) else factor.cone
                degree = crowd_size(agent.observed)
                lively = len(branch.ports) == 1 and max(degree, self._levels) > 2
                decay = (_TREE_DECAY if lively else _DECAY) ** (6 / self._levels / max(degree, 0.1))
                least = _LEAST_BITS if degree > 2 else 0
                for action in actions:
                    if action.agent in (0, actions[-1].agent):
                        entropies[action] = max(ordering.entropy(decay, action.round), least)
        return entropies
