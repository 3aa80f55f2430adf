import json
from fractions import Fraction

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics
import topo
from dynamics.cli import main
from dynamics.engines.herds import boxes, public
from dynamics.engines.herds.measures import Measures
from dynamics.engines.whole.rounds import new_game
from dynamics.model import as_model
from dynamics.query.query import as_query
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules
from topo.families import complete, cycle, path, royal_family

# Intervals from an independent calculation on 2 million boxes.
PROVED_LIMITS = {
    "gaussian:2": {
        "Bo": (0.1970635, 0.1970636),
        "Bw": (0.2079193, 0.2079194),
        "CF": (0.1647225, 0.1647652),
        "Ck": (0.1562187, 0.1643602),
        "CN": (0.1660707, 0.166572),
        "Cl": (0.14666, 0.1615146),
        "C|": (0.1636361, 0.1653406),
        "C~": (0.1642361, 0.1646126),
        "D}o": (0.1464234, 0.1485178),
        "D~{": (0.1472629, 0.1479985),
    },
    "linear:0.5": {
        "Bo": (0.3043712, 0.3043713),
        "Bw": (0.3128227, 0.3128229),
        "CF": (0.2793246, 0.2793264),
        "Ck": (0.2521858, 0.2804627),
        "CN": (0.2800816, 0.2801917),
        "Cl": (0.2374494, 0.2755819),
        "C|": (0.2775248, 0.2782624),
        "C~": (0.2756914, 0.2761688),
        "D}o": (0.2673518, 0.2687774),
        "D~{": (0.2677071, 0.2682679),
    },
}


def certificates(graph, model, rounds):
    game = new_game(graph, model, None, dynamics.Budget())
    return [boxes.certify(game, model, len(game.origins())) for _ in game.play(rounds)]


def assert_herds_hold(herds, literal):
    """On every profile of a herd its agents keep its action, and its chance is as stated."""
    profiles = np.array(list(literal.mass))
    for herd in herds:
        agents = list(herd.agents)
        inside = list(map(tuple, profiles[herd.contains(profiles[:, agents])].tolist()))
        for actions in literal.actions[min(herd.round, len(literal.actions)) - 1 :]:
            assert {actions[profile][u] for profile in inside for u in agents} == {herd.action}
        chance = 2 * sum(literal.mass[profile][1 - herd.action] for profile in inside)
        assert herd.chance.low * (1 - 1e-12) <= chance <= herd.chance.high * (1 + 1e-12)


@settings(max_examples=40)
@given(graphs(1, 4), finite_signals(4), tie_rules)
def test_herds_on_boxes_never_change_and_stay_below_the_limit(graph, signal, ties):
    model, literal = as_model(signal, ties), Literal(graph, signal, ties)
    for certificate in certificates(graph, model, 4):
        assert certificate.error <= min(map(literal.error, literal.agents))
        assert_herds_hold(certificate.herds(model, tuple(graph)), literal)


@given(graphs(5, 8, connected=True), finite_signals(5), tie_rules)
def test_no_lower_bound_is_above_an_exact_limit(graph, signal, ties):
    limit = dynamics.solve(graph, signal, ties=ties, exact=True).error().fraction
    for certificate in certificates(graph, as_model(signal, ties), 3):
        assert 0 < certificate.error <= limit


@settings(max_examples=80)
@given(graphs(2, 7), st.data(), finite_signals(2), tie_rules)
def test_herds_behind_leaders_never_change(graph, data, signal, ties):
    leaders = range(data.draw(st.integers(1, graph.n)))
    arcs = {*zip(graph.tails.tolist(), graph.indices.tolist(), strict=True)}
    arcs |= {(u, w) for u in range(graph.n - data.draw(st.integers(0, 1))) for w in leaders}
    graph = topo.Graph.from_edges(
        graph.n, *np.array([(u, w) for u, w in arcs if u != w]).reshape(-1, 2).T
    )
    query, literal = as_query(graph, signal, ties=ties), Literal(graph, signal, ties)
    if found := public.find(query.scope, query.model):
        for u, bound in enumerate(np.exp(found.log_chance).sum(axis=0) / 2):
            assert bound <= literal.error(u) * (1 + 1e-12)
    herds = dynamics.herds(graph, signal, ties=ties)
    assert_herds_hold([herd for herd in herds if herd.leaders], literal)


@pytest.mark.parametrize("signal", ["gaussian:2", "gaussian:0.4", "linear:0.5", "linear:1"])
def test_a_continuous_herd_keeps_its_action_in_exact_play(signal):
    graph, model = path(4), as_model(signal)
    signals = model.signal.sample(1, (3000, 4), np.random.default_rng(0))
    signals[:, ::2] = model.signal.sample(0, (3000, 2), np.random.default_rng(1))
    actions = dynamics.engines.whole.replay(graph, model, signals, 7, dynamics.Budget()).actions
    upper = dynamics.solve(graph, signal, rounds=7).errors().log_high.min()
    for certificate in certificates(graph, model, 4)[1:]:
        assert np.log(certificate.error) < upper
        for herd in certificate.herds(model, tuple(graph)):
            assert (actions[herd.contains(signals), herd.round - 1 :] == herd.action).all()
    assert herd.contains(signals).any()


@pytest.mark.parametrize("sigma", [0.3, 2, 50])
def test_the_overlap_is_just_below_its_closed_form(sigma):
    from scipy.stats import norm

    ends = np.sort(np.random.default_rng(0).normal(0, 2 / sigma, (2, 200)), axis=0)
    ends[0, :5], ends[1, 3:8] = -np.inf, np.inf
    true = np.exp(-0.5 / sigma**2) * np.diff(norm.cdf(ends * sigma / 2), axis=0)[0]
    ratio = Measures(as_model(f"gaussian:{sigma}")).of(*ends)[:, 2] / true
    assert (ratio <= 1 + 1e-11).all() and (ratio > 0.99).all()


@pytest.mark.parametrize(
    ("signal", "name"), [("gaussian:2", x) for x in ("Bw", "CF", "D}o")] + [("linear:0.5", "CF")]
)
def test_default_limits_are_proved_as_narrowly_as_the_reference(signal, name):
    low, high = PROVED_LIMITS[signal][name]
    solution = dynamics.solve(topo.from_graph6(name), signal)
    error, proved = solution.error(), solution.error().proved
    assert proved.low <= high and low <= proved.high and proved.high - proved.low <= high - low
    assert error.kind == "estimated" and proved.low <= error.low <= error.high <= proved.high
    assert any("dynamics.herds" in note for note in solution.notes)


def test_more_work_proves_more_and_no_estimate_is_needed():
    less, more = (
        dynamics.solve(cycle(4), "gaussian:2", estimate=False, method="whole", budget=x)
        for x in (1e-3, 1e-2)
    )
    assert less.error().low < more.error().low < more.error().high < less.error().high
    assert more.error().kind == "bounded" and more.all_wrong() == more.error()


@pytest.mark.parametrize("signal", ["gaussian:0.02", "gaussian:0.2", "gaussian:1e5"])
def test_very_strong_and_very_weak_signals(signal):
    error = dynamics.solve(complete(3), signal, estimate=False, budget=1e-3).error()
    pooled = dynamics.solve(complete(3), signal, rule="pooled").error()
    third = dynamics.solve(complete(3), signal, rounds=3).error(0)
    assert pooled.log - 1e-8 <= error.log_low <= error.log_high <= third.log_high + 1e-8


@pytest.mark.parametrize(
    ("n", "signal", "floor"),
    [(1000, "linear:0.5", 0.375**5), (1000, "binary:9/10", 1e-5), (20_000, "binary:9/10", 1e-5)],
)
def test_the_royal_family_fails_to_learn(n, signal, floor):
    solution = dynamics.solve(royal_family(n), signal, estimate=False, budget=1e-3)
    assert floor * (1 - 1e-9) <= solution.error().low <= floor
    assert any("agents 0, 1, 2, 3, 4 play" in note for note in solution.notes)


def test_leaders_are_found_under_any_labels_and_in_each_component():
    royal, order = royal_family(60, royals=7), np.random.default_rng(0).permutation(121)
    tails = np.concatenate([royal.tails, royal.tails + 60, [120]])
    heads = np.concatenate([royal.indices, royal.indices + 60, [30]])
    graph = topo.Graph.from_edges(121, order[tails], order[heads])
    found = dynamics.herds(graph, "binary:2/3")
    courts = {frozenset(order[start : start + 7].tolist()) for start in (0, 60)}
    assert {frozenset(herd.leaders) for herd in found} == courts
    assert {(herd.quorum, len(herd.agents)) for herd in found} == {(6, 60)}
    assert found[0].chance.value == pytest.approx(float(Fraction(1 + 7 * 2, 3**7)), rel=1e-12)
    assert len(dynamics.herds(graph, "binary:2/3", agent=int(order[0]))) == 2


def test_unbounded_beliefs_and_mutual_edges_give_no_leaders():
    assert dynamics.herds(royal_family(100), "gaussian:2") == []
    assert dynamics.herds(royal_family(100).to_networkx().to_undirected(), "linear:0.5") == []


def test_the_wider_model_gets_no_herd():
    solution = dynamics.solve(royal_family(40), "binary:9/10", prior="1/3", budget=1e-4)
    assert "herds" not in solution.method
    with pytest.raises(ValueError, match="paper's model"):
        dynamics.herds(path(3), "binary:2/3", ties="random")


def test_the_command():
    def run(line):
        return CliRunner().invoke(main, ["herds", *line.split()]).stdout

    assert "If all of the agents 0, 1, 2, 3, 4 play 1" in run("royal:50 --signal linear:0.5")
    assert "No herd" in run("path:50 --signal linear:0.5")
    herds = json.loads(run("path:3 --signal gaussian:2 --budget 0.01 --json"))["herds"]
    assert [herd["action"] for herd in herds] == [0, 1] and herds[0]["boxes"] > 1
