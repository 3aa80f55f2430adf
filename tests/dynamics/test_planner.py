"""The plan that is printed is the plan that runs, and what it takes to extend the model."""

import networkx as nx
import pytest

from dynamics import plan, solve
from dynamics.engines.protocol import Engine
from dynamics.engines.views import ENUMERATION
from dynamics.model.ties import TIE_RULES, TieRule
from dynamics.query.query import as_query
from dynamics.solver.ledger import Ledger
from topo import families, infinite

BITS = "binary:2/3"
ISLANDS = nx.disjoint_union(nx.path_graph(4), nx.circular_ladder_graph(20))


def engine_classes(base=Engine):
    return {kind for child in base.__subclasses__() for kind in (child, *engine_classes(child))}


@pytest.mark.parametrize(
    ("graph", "signal", "options"),
    [
        (families.path(5), BITS, {}),
        (families.path(200), BITS, {"rounds": 4}),
        (infinite.line(), "gaussian:2", {"budget": 1e-4}),
        (ISLANDS, BITS, {"budget": 1e-4, "estimate": False}),
        (families.path(3), "gaussian:2", {"tolerance": 0.05}),
        (families.cycle(30), BITS, {"rounds": 3, "tremble": "1/10"}),
        (families.grid(9, 9), BITS, {"rounds": 4, "rule": "majority", "tolerance": 0.1}),
        (families.cycle(30), BITS, {"rule": "degroot", "tolerance": 0.1}),
        (families.cycle(30), BITS, {"rounds": 3, "rule": "pooled"}),
    ],
)
def test_solve_runs_the_first_steps_of_the_plan(monkeypatch, graph, signal, options):
    planned, ran, depth = plan(graph, signal, **options), [], [0]

    def spy(run):
        def spied(engine, query, known):
            if not depth[0]:
                ran.append((engine.name, query.budget.work))
            depth[0] += 1
            try:
                return run(engine, query, known)
            finally:
                depth[0] -= 1

        return spied

    for kind in engine_classes():
        if "run" in vars(kind):
            monkeypatch.setattr(kind, "run", spy(kind.run))
    solution = solve(graph, signal, **options)
    assert ran == [(step.engine, step.allowed) for step in planned.steps[: len(ran)]]
    assert planned.complete == (solution.exact_share() == 1)
    assert all(name in repr(planned) for name, _ in ran)


@pytest.mark.parametrize("method", ["whole", "cone"])
def test_a_tie_rule_is_one_line(monkeypatch, method):
    monkeypatch.setitem(TIE_RULES, "contrary", TieRule("contrary", (1, 0, 1, 0)))
    pair = solve(families.path(2), BITS, rounds=3, ties="contrary", method="whole")
    assert pair.disagreement(3).value == pytest.approx(4 / 9)
    options = {"rounds": 4, "ties": "contrary", "exact": True}
    found = solve(families.path(5), BITS, method=method, **options).errors().log
    query = as_query(families.path(5), BITS, **options)
    assert found == pytest.approx(ENUMERATION.run(query, Ledger(query).known()).errors.log[-1])
