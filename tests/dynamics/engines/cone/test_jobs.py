"""Cones as independent jobs: the store of tables, batches, and the shares of the work."""

import math
import pickle
import threading

import numpy as np
import pytest

import dynamics
from dynamics import Budget
from dynamics.engines.cone import attempts, shares
from dynamics.engines.cone.meter import Cramped, JobMeter
from dynamics.engines.cone.shapes import Marginal
from dynamics.engines.cone.store import Store
from dynamics.jobs import batches
from dynamics.query.budget import OutOfBudget
from tests.dynamics.test_resuming import BITS, RING, everything
from topo import families

MIB = 2**20


def table(meter, key, work, size=0):
    def make():
        meter.reserve(size)
        meter.charge(work)
        return np.zeros(size, np.uint8)

    return meter.remembered(key, make)


def test_a_table_is_paid_for_once_even_where_it_is_absent():
    store = Store()
    meter = JobMeter(Budget(100), store)
    assert table(meter, "a", 60, 5) is table(meter, "a", 60, 5) and meter.spent == 60
    elsewhere = JobMeter(Budget(1), pickle.loads(pickle.dumps(store)))
    assert len(table(elsewhere, "a", 60, 5)) == 5 and elsewhere.spent == 0
    with pytest.raises(OutOfBudget):
        table(elsewhere, "b", 60)
    assert elsewhere.known_need("b") == 60


def test_large_cheap_tables_are_dropped_first():
    meter = JobMeter(Budget(1e9, 10 * MIB), Store())
    for key, work in [("costly", 1e6), ("cheap", 10), ("middling", 1e3), ("new", 1e3)]:
        table(meter, key, work, 2 * MIB + 1)
    assert meter.has_paid("costly") and not meter.has_paid("cheap")


def test_drafts_see_nothing_of_each_other_until_they_are_merged():
    store = Store()
    first, second = (JobMeter(Budget(100), Store(store)) for _ in range(2))
    for meter in first, second:
        table(meter, "a", 60, 5)
    assert first.spent == second.spent == 60 and store.bytes == 0
    for meter in first, second:
        store.merge(meter.store.changes())
    assert store.bytes == first.store.bytes and JobMeter(Budget(1), store).has_paid("a")


def test_a_job_keeps_to_its_part_of_the_memory_and_can_be_stopped():
    stop = threading.Event()
    meter = JobMeter(Budget(100, 10 * MIB), Store(Store()), 0.25, stop)
    table(meter, "a", 1, 2 * MIB)
    with pytest.raises(Cramped):
        table(meter, "b", 1, MIB)
    stop.set()
    with pytest.raises(OutOfBudget):
        table(meter, "c", 1)


@pytest.fixture
def batch_sizes(monkeypatch):
    """Deal even the smallest cones into many jobs, and list the sizes of the batches."""
    run_here, sizes = batches.run_here, []

    def counted(jobs, *arguments, **options):
        sizes.append(len(jobs))
        run_here(jobs, *arguments, **options)

    monkeypatch.setattr(attempts, "_LEAST_WORK", 10)
    monkeypatch.setattr(batches, "run_here", counted)
    return sizes


SPARSE = families.erdos_renyi(70, 0.035, rng=2)
QUESTIONS = [
    (SPARSE, BITS, 4, Budget(2e7)),
    (SPARSE, "gaussian:1", 3, Budget(2e7)),
    (RING, BITS, 3, Budget(2e7, 5e5)),
]


@pytest.mark.parametrize("large", [1, math.inf], ids=["in turn", "side by side"])
@pytest.mark.parametrize(("graph", "signal", "rounds", "budget"), QUESTIONS)
def test_cores_and_absent_tables_change_nothing(
    monkeypatch, batch_sizes, graph, signal, rounds, budget, large
):
    options = {"rounds": rounds, "method": "cone", "estimate": False}
    monkeypatch.setattr(attempts, "_LARGE", large)
    monkeypatch.setenv("TOPO_THREADS", "3")
    found = dynamics.solve(graph, signal, budget=budget, **options)
    assert max(batch_sizes) > 3

    run = attempts._Job.run  # as on a worker of a cluster
    monkeypatch.setattr(
        attempts._Job, "run", lambda job, stop: run(pickle.loads(pickle.dumps(job)), stop)
    )
    monkeypatch.setenv("TOPO_THREADS", "1")
    assert everything(dynamics.solve(graph, signal, budget=budget, **options)) == everything(found)

    monkeypatch.undo()
    ample, errors = dynamics.solve(graph, signal, **options).errors(), found.errors()
    exact = errors.kind == 0
    assert exact.sum() > 10
    np.testing.assert_allclose(errors.log[exact], ample.log[exact], rtol=1e-12)


def test_a_cramped_cone_is_solved_alone(monkeypatch, batch_sizes):
    options = {"rounds": 3, "method": "cone", "estimate": False}
    expected, reserve = dynamics.solve(RING, BITS, **options), JobMeter.reserve

    def cramped(meter, size):
        if meter._part < 1:
            raise Cramped
        reserve(meter, size)

    monkeypatch.setattr(JobMeter, "reserve", cramped)
    found = dynamics.solve(RING, BITS, **options)
    assert found.exact_share() == 1 and batch_sizes
    np.testing.assert_allclose(found.errors().log, expected.errors().log, rtol=1e-12)


def test_the_deepest_cone_can_be_sent_to_a_worker():
    cache = dynamics.ConeCache()
    with cache.opened(families.path(70), dynamics.model.as_model(BITS), Budget()) as parts:
        cone = parts.classifier.place(20, 32).cone
    assert pickle.loads(pickle.dumps(cone)).round == 32


class Shape:
    """A stand-in for a cone, with its forecast."""

    def __init__(self, round, forecast, unpaid=()):
        self.round, self.forecast, self.unpaid = round, forecast, unpaid


class Forecasts:
    def steps(self, cone, done):
        return {cone: (cone.forecast, 0)}


def test_forecasts_count_only_after_a_costly_failure_and_then_leniently():
    solved, failed, brief, other = Shape(5, 1e14), Shape(6, 1e12), Shape(6, 1e9), Shape(6, 1e15)
    spent = {solved: 1e8, failed: 6e8, brief: 1e6}
    experience = shares.Experience(
        Forecasts(), JobMeter(Budget(), Store()), lambda cone: cone.unpaid, spent
    )
    experience.solved(solved)
    experience.gave_up(brief, 1e12, 1e9)
    assert experience.likely_need(other) == 0
    experience.gave_up(failed, 2e9, 1e9)
    assert experience.likely_need(other) == pytest.approx(1e9)
    assert experience.likely_need(Shape(7, 1e15)) == 0
    assert experience.likely_need(Shape(7, 1, [Marginal(failed, ())])) == 4e9
