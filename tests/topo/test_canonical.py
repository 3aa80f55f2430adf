import enum
import json
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import permutations
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import topo
from tests.strategies import graphs
from topo import families
from topo.canonical import canonize, labelling, search
from topo.canonical.colored import Colored
from topo.canonical.search import Outcome, Search

form = topo.canonical_form


def shuffled(graph, seed=0):
    """The same labelled graph, with its vertices in another order."""
    place = np.random.default_rng(seed).permutation(graph.n)
    old = place.argsort()
    result = topo.Graph.from_edges(
        graph.n,
        place[graph.tails],
        place[graph.indices],
        labels=graph.labels_at(old),
        attributes={name: [row[v] for v in old] for name, row in graph.attributes.items()},
    )
    return result.rooted(graph.root) if isinstance(graph, topo.RootedGraph) else result


def marked(graph):
    result = nx.DiGraph(graph.to_networkx())
    for v, data in result.nodes(data=True):
        data["mark"] = data.get("c"), v == getattr(graph, "root", None)
    return result


def matcher(first, second):
    same = nx.isomorphism.categorical_node_match("mark", None)
    return nx.isomorphism.DiGraphMatcher(marked(first), marked(second), same)


@st.composite
def decorated(draw, n):
    graph = draw(graphs(n, n))
    colors = draw(st.lists(st.integers(0, draw(st.integers(0, 1))), min_size=n, max_size=n))
    graph = graph.with_attributes({"c": colors})
    return graph.rooted(draw(st.integers(0, n - 1))) if draw(st.booleans()) else graph


@given(st.integers(1, 6).flatmap(lambda n: st.lists(decorated(n), min_size=4, max_size=4)))
def test_forms_and_isomorphisms_agree_with_the_matcher(sample):
    for first, second in permutations([*sample, shuffled(sample[0])], 2):
        expected = matcher(first, second).is_isomorphic()
        assert (form(first, colors="c") == form(second, colors="c")) == expected
        image = topo.isomorphism(first, second, colors="c")
        assert (image is not None) == expected
        if expected:
            assert nx.utils.graphs_equal(nx.relabel_nodes(marked(first), image), marked(second))


@given(st.integers(1, 6).flatmap(decorated))
def test_orbits_agree_with_the_matcher(graph):
    images = list(matcher(graph, graph).isomorphisms_iter())
    expected = [min(image[v] for image in images) for v in range(graph.n)]
    assert topo.orbits(graph, colors="c").tolist() == expected


def test_counts_of_small_graphs_and_digraphs():
    atlas = [topo.as_graph(graph) for graph in nx.graph_atlas_g()]
    forms = [form(graph) for graph in atlas]
    assert len(set(forms)) == 1253
    assert forms == [form(shuffled(graph)) for graph in atlas]
    arcs = np.array(list(permutations(range(4), 2)))
    subsets = (arcs[[bool(bits >> k & 1) for k in range(12)]] for bits in range(4096))
    assert len({form(topo.Graph.from_edges(4, *chosen.T)) for chosen in subsets}) == 218


def combine(outer, inner, links):
    """A copy of `inner` for each vertex of `outer`, with `links` between adjacent copies."""
    within = sp.kron(sp.eye(outer.n), inner.to_scipy())
    return topo.as_graph(sp.kron(outer.to_scipy(), links) + within, directed=True)


def product(outer, inner):
    return combine(outer, inner, np.eye(inner.n))


def blow_up(outer, inner):
    return combine(outer, inner, np.ones((inner.n, inner.n)))


def hang(outer, inner):
    return combine(outer, inner, np.diag(np.arange(inner.n) == 0))


def union(*parts):
    return topo.as_graph(sp.block_diag([part.to_scipy() for part in parts]), directed=True)


BLOCKS = [
    families.empty(2),
    families.complete(3),
    families.cycle(5),
    families.directed_cycle(3),
    families.directed_cycle(4),
    families.star(4),
    families.path(2),
    families.directed_path(2),
    families.petersen(),
    families.random_regular(12, rng=1),
    union(families.cycle(3), families.cycle(3), families.cycle(6)),
]


def bliss_orbits(graph):
    links = nx.empty_graph(graph.n)
    for image in graph.to_igraph().automorphism_group():
        links.add_edges_from(enumerate(image))
    least = {v: min(part) for part in nx.connected_components(links) for v in part}
    return [least[v] for v in range(graph.n)]


@pytest.mark.parametrize(
    ("nauty", "orbits", "levels"),
    [(64, 4, 32), (0, 4, 32), (0, 0, 1), (0, 4, None), (0, 0, None), (6, 0, None)],
)
def test_every_route_is_canonical_on_graphs_full_of_symmetry(monkeypatch, nauty, orbits, levels):
    if levels:
        monkeypatch.setattr(search, "SPARE_LEVELS", levels)
    else:
        monkeypatch.setattr(Search, "run", lambda *_: Outcome.FIRST_TARGET_IS_NO_ORBIT)
    monkeypatch.setattr(labelling, "MAX_NAUTY_VERTICES", nauty)
    monkeypatch.setattr(labelling, "MAX_SMALL", 0)
    monkeypatch.setattr(labelling, "_MAX_ORBITS", orbits)
    random = np.random.default_rng(nauty + orbits)
    for seed in range(40):
        graph = BLOCKS[random.integers(len(BLOCKS))]
        while graph.n < 25:
            pair = graph, BLOCKS[random.integers(len(BLOCKS))]
            join = random.choice([product, blow_up, hang, union])
            graph = join(*pair[:: random.choice([1, -1])])
        assert form(graph) == form(shuffled(graph, seed))
        assert topo.orbits(graph).tolist() == bliss_orbits(graph)


def test_descents_agree_with_bliss_on_cayley_digraphs(monkeypatch):
    """These look alike from every vertex, and only in some are the later cells orbits."""
    monkeypatch.setattr(labelling, "MAX_NAUTY_VERTICES", 0)
    monkeypatch.setattr(labelling, "MAX_SMALL", 0)
    random, cells, ours, theirs = np.random.default_rng(0), np.arange(16).reshape(4, 4), {}, {}
    for seed in range(300):
        steps = 1 + random.choice(15, random.integers(2, 6), replace=False)
        heads = np.ravel([np.roll(cells, divmod(step, 4), (0, 1)) for step in steps])
        graph = topo.Graph.from_edges(16, np.arange(len(heads)) % 16, heads, mutual=seed % 2)
        other = shuffled(graph, seed).to_igraph()
        certificate = other.permute_vertices(other.canonical_permutation()).get_edgelist()
        key = graph.directed, frozenset(certificate)
        assert ours.setdefault(form(other), seed) == theirs.setdefault(key, seed)
        assert not topo.orbits(other).any()


@pytest.mark.parametrize(
    ("graph", "solved"),
    [
        (families.torus(9, 12), True),
        (families.hypercube(7), True),
        (families.rook(9, 9), True),
        (families.directed_cycle(70), True),
        (families.shrikhande(), False),
        (families.random_regular(70), False),
    ],
)
def test_whether_a_descent_suffices_does_not_depend_on_the_labels(graph, solved):
    for other in (shuffled(graph, seed) for seed in range(10)):
        found = Search(Colored.of(other.indptr, other.indices), largest=True).run()
        assert (found == Outcome.SOLVED) == solved


def latin_graph(square):
    """The cells of a Latin square, adjacent if they share a row, a column or a symbol."""
    n = len(square)
    lines = *np.divmod(np.arange(n * n), n), np.ravel(square)
    shared = sum(line[:, None] == line for line in lines)
    return topo.Graph.from_edges(n * n, *(shared == 1).nonzero())


def cyclic_square(n):
    return np.add.outer(range(n), range(n)) % n


def random_square(n):
    """Each row is a cheapest matching under random costs, among the symbols that are left."""
    random, used, rows = np.random.default_rng(n), np.zeros((n, n)), []
    for _ in range(n):
        columns, symbols = linear_sum_assignment(used + random.random((n, n)))
        used[columns, symbols] = n * n
        rows.append(symbols)
    return rows


def de_bruijn(letters, length):
    return topo.as_graph(igraph.Graph.De_Bruijn(letters, length).simplify())


def cayley_digraph(random):
    """Of a random group of permutations, with random steps that may be made mutual."""
    degree = random.integers(3, 6)
    generators = [tuple(random.permutation(degree)) for _ in range(2)]
    group = [tuple(range(degree))]
    for g in group:
        group += {tuple(g[k] for k in step) for step in generators} - set(group)
    steps = [group[k] for k in random.integers(len(group), size=random.integers(2, 7))]
    arcs = [(g, tuple(g[k] for k in step)) for g in group for step in steps]
    graph = nx.DiGraph(arc for arc in arcs if arc[0] != arc[1])
    return topo.as_graph(graph.to_undirected() if random.integers(2) else graph)


REGULAR = [
    *(latin_graph(cyclic_square(n)) for n in (6, 8, 9, 12)),
    *(latin_graph(random_square(n)) for n in (5, 6, 7, 9)),
    *(families.random_regular(n, d, rng=n) for n, d in [(10, 3), (12, 4), (14, 3), (70, 3)]),
    union(families.shrikhande(), families.rook(4, 4), families.shrikhande()),
    union(*map(families.cycle, [3, 3, 4, 6, 6])),
    product(families.shrikhande(), families.cycle(5)),
    product(families.shrikhande(), families.directed_cycle(6)),
    blow_up(families.cycle(5), union(families.cycle(3), families.cycle(4))),
]


def cayley_digraphs(count):
    random = np.random.default_rng(0)
    return [graph for _ in range(count) if len((graph := cayley_digraph(random)).indices)]


def test_a_search_that_runs_to_its_end_is_canonical_and_finds_the_orbits(monkeypatch):
    monkeypatch.setattr(search, "STINT", 500)
    for graph in [*REGULAR, *cayley_digraphs(60)]:
        relabellings = set()
        for other in (shuffled(graph, seed).with_labels(range(graph.n)) for seed in range(3)):
            running = Search(Colored.of(other.indptr, other.indices), largest=False)
            while (outcome := running.run()) != Outcome.SOLVED:
                assert outcome != Outcome.TOO_MANY_AUTOMORPHISMS
            order, orbits = np.frombuffer(running.answer(), np.int32).reshape(2, -1)
            assert orbits.tolist() == bliss_orbits(other)
            relabellings.add(other.with_labels(order.argsort()))
        assert len(relabellings) == 1


@pytest.mark.parametrize("nauty", [0, 64])
def test_forms_do_not_depend_on_how_far_a_trial_gets(nauty, monkeypatch):
    monkeypatch.setattr(labelling, "MAX_NAUTY_VERTICES", nauty)
    monkeypatch.setattr(labelling, "MAX_SMALL", 0)
    for graph in [*REGULAR, de_bruijn(3, 5), de_bruijn(4, 4), *cayley_digraphs(20)]:
        forms = set()
        for passes in (0, 1, 32, 10**6):
            monkeypatch.setattr(labelling, "_TRIAL_PASSES", passes)
            other = shuffled(graph, passes).with_labels(range(graph.n))
            forms.add(form(other))
            assert topo.orbits(other).tolist() == bliss_orbits(other)
        assert len(forms) == 1


def test_the_shortcuts_for_small_graphs_change_no_answer(monkeypatch):
    squares = [
        latin_graph(make(n)) for n in range(4, 11) for make in (cyclic_square, random_square)
    ]
    words = [de_bruijn(k, n) for k, n in [(2, 3), (2, 7), (3, 3), (3, 4), (4, 3), (5, 3)]]
    twice = [union(graph, shuffled(graph)) for graph in squares[:6]]
    graphs = [*REGULAR, *squares, *words, *twice, *BLOCKS, *cayley_digraphs(60)]
    graphs = [shuffled(graph).with_labels(range(graph.n)) for graph in graphs]
    quick = [str(form(graph)) for graph in graphs]
    assert [topo.orbits(graph).tolist() for graph in graphs] == list(map(bliss_orbits, graphs))
    monkeypatch.setattr(labelling, "MAX_SMALL", 0)
    assert [str(form(graph)) for graph in graphs] == quick


def test_a_book_with_pages_of_two_kinds(monkeypatch):
    monkeypatch.setattr(labelling, "MAX_NAUTY_VERTICES", 0)
    monkeypatch.setattr(labelling, "MAX_SMALL", 0)
    monkeypatch.setattr(labelling, "_MAX_ORBITS", 0)
    pages = product(families.empty(5), union(families.cycle(3), families.cycle(4)))
    cone = nx.full_join(nx.path_graph(1), pages.to_networkx(), rename=("a", "b"))
    graph = product(topo.as_graph(cone), families.cycle(3))
    assert len({form(shuffled(graph, seed)) for seed in range(10)}) == 1
    assert topo.orbits(graph).tolist() == bliss_orbits(graph.with_labels(range(graph.n)))


def out_tree(n):
    return topo.Graph.from_edges(n, np.arange(n - 1) // 2, np.arange(1, n))


@pytest.mark.parametrize(
    "make",
    [
        lambda: families.star(20_001),
        lambda: out_tree(10_000),
        lambda: out_tree(10_000).reverse(),
        lambda: families.windmill(500, 5),
        lambda: families.cycle(10_000),
        lambda: families.torus(40, 40),
        lambda: families.hypercube(9),
        lambda: families.random_regular(2_000),
        lambda: blow_up(families.complete(30), families.empty(10)),
        lambda: product(families.star(500), families.complete(8)),
        lambda: hang(families.hypercube(7), families.balanced_tree(2, 4)),
        lambda: blow_up(families.cycle(40), families.random_regular(14, rng=1)),
        lambda: blow_up(families.cycle(40), families.shrikhande()),
        lambda: latin_graph(random_square(20)),
        lambda: union(*(families.cycle(3 + k % 90) for k in range(200))),
    ],
)
def test_graphs_on_which_nauty_alone_stalls(make):
    graph = make()
    other = shuffled(graph)
    image = topo.isomorphism(graph, other)
    assert graph.with_labels([image[v] for v in graph]) == other


def test_graphs_that_refinement_cannot_separate():
    rook, shrikhande = families.rook(4, 4), families.shrikhande()
    assert form(rook) != form(shrikhande)
    assert form(rook.rooted(0)) != form(shrikhande.rooted(0))
    assert form(union(rook, shrikhande)) == form(union(shrikhande, rook)) != form(union(rook, rook))
    assert form(product(rook, families.cycle(5))) != form(product(shrikhande, families.cycle(5)))


def test_roots_and_arrows_count():
    single = families.path(1)
    assert form(single) != form(single.rooted(0))
    assert form(out_tree(3)) != form(out_tree(3).reverse())
    assert form(nx.path_graph(4)) == form(nx.path_graph(4).to_directed())
    assert topo.isomorphism(single, single.rooted(0)) is None
    assert topo.isomorphism((nx.path_graph(2), 0), (nx.path_graph("ab"), "b")) == {0: "b", 1: "a"}
    assert topo.isomorphism(nx.Graph(), nx.Graph()) == {}


def test_the_order_puts_the_root_first_and_then_colours_ascending():
    colors = np.array([10, 2, 2, 2**40, -1, 2])
    order = topo.canonical_order(families.cycle(6).rooted(3), colors=colors)
    assert colors[order].tolist() == [2**40, -1, 2, 2, 2, 10]


def test_rows_need_not_be_sorted():
    graph = families.torus(3, 4)
    backwards = np.concatenate([graph.row(v)[::-1] for v in range(graph.n)])
    expected = canonize(graph.indptr, graph.indices).key
    assert canonize(graph.indptr, backwards).key == expected


class Side(enum.Enum):
    LEFT = 1


@dataclass
class Role:
    rank: float


SAME_COLOURS = [
    [1, 1.0, True, np.int8(1), np.True_, Fraction(1), Decimal(1)],
    ["1", np.str_("1")],
    [0.5, Fraction(1, 2), np.float32(0.5)],
    [0.1],
    [Fraction(1, 10), Decimal("0.1")],
    [0, -0.0],
    [2**70, float(2**70)],
    [2**70 + 1],
    [float("inf")],
    [None, float("nan"), pd.NA, pd.NaT],
    ["null"],
    [(1, "a"), (1.0, "a"), [1, "a"]],
    [frozenset({1, "a"}), {"a", 1.0}],
    [b"1"],
    [date(2000, 1, 1), np.datetime64("2000-01-01")],
    [pd.Timestamp(1), np.datetime64(1, "ns")],
    [pd.Timestamp(2), np.datetime64(2, "ns")],
    [timedelta(1), np.timedelta64(24, "h"), pd.Timedelta(days=1)],
    [pd.Timedelta(1), np.timedelta64(1, "ns")],
    [pd.Interval(0, 1), pd.Interval(0.0, 1.0)],
    [pd.Interval(0, 1, "left")],
    [pd.Period("2000Q1")],
    [Role(1), Role(1.0)],
    [Role(2)],
    [(1, 2), np.array([1, 2])],
    [Fraction(10**400, 3)],
    [Side.LEFT],
    ['é\n"\ud800'],
]


def test_colours_are_compared_by_value_and_survive_storage():
    path = families.path(3)
    classes = [{form(path, colors={0: x, 1: "z", 2: 7}) for x in same} for same in SAME_COLOURS]
    assert [len(forms) for forms in classes] == [1] * len(classes)
    assert len(set.union(*classes)) == len(classes)
    for (one,) in classes:
        assert topo.CanonicalForm.parse(str(one)) == pickle.loads(pickle.dumps(one)) == one
        assert form(one.to_graph()) == one
        assert str(one).isascii()


def test_stored_forms_mean_the_same_under_another_hash_seed():
    graph = families.torus(9, 9).rooted(4)
    colors = [frozenset("abcdef"[: k % 3 + 4]) if k < 27 else f"c{k % 3}" for k in range(81)]
    code = (
        "import pickle, sys, topo; graph, colors, text, stored = pickle.load(sys.stdin.buffer);"
        "assert topo.canonical_form(graph, colors=colors) == stored == stored.parse(text)"
    )
    stored = form(graph, colors=colors)
    subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps((shuffled(graph), dict(enumerate(colors)), str(stored), stored)),
        env=os.environ | {"PYTHONHASHSEED": "7"},
        cwd=Path(topo.__file__).parents[1],
        check=True,
    )


def test_the_ways_to_give_colours_agree():
    graph = families.path(3).with_labels("abc").with_attributes({"c": [10, 2, 2]})
    mapping = {"c": 2, "a": 10, "b": 2}
    ways = "c", mapping, mapping.get, pd.Series(mapping), [2, 2, 10], np.array([10, 2, 2])
    ways += pd.Categorical([10, 2, 2]), pd.Index([10, 2, 2])
    assert len({form(topo.ball(graph, "a", 2, colors=way)) for way in ways[-3:]}) == 1
    assert len({form(graph, colors=way) for way in ways}) == 1
    assert form(graph, colors="c") != form(graph)
    assert topo.isomorphism(graph, graph, colors=("c", [2, 2, 10]))["a"] == "c"


@pytest.mark.parametrize(
    ("colors", "message"),
    [
        ("c", "no vertex attribute 'c'"),
        ({0: 1}, "vertex 1"),
        ([1, 2], "2 colours for 3"),
        (np.array([1, 2]), "2 colours for 3"),
        (5, "mapping"),
        ([object()] * 3, "cannot use"),
    ],
)
def test_bad_colours(colors, message):
    with pytest.raises(ValueError, match=message):
        form(families.path(3), colors=colors)


@given(st.integers(1, 7).flatmap(decorated))
def test_stored_text_is_labelled_afresh(graph):
    other = shuffled(graph)
    data = {"observes": [other.row(v).tolist() for v in range(graph.n)]}
    data |= {"palette": [1, 0], "colors": [1 - c for c in other.attributes["c"]]}
    if isinstance(other, topo.RootedGraph):
        data["root"] = other.root_index
    expected = form(graph, colors="c")
    assert topo.CanonicalForm.parse("topo-form:1:" + json.dumps(data)) == expected
    assert topo.CanonicalForm.parse(str(expected)) == expected
    assert (expected.n, expected.m, expected.directed) == (graph.n, graph.m, graph.directed)


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        "{}",
        "[" * 100_000,
        '{"observes":[[0]]}',
        '{"observes":[[1,1],[]]}',
        '{"observes":[[2],[]]}',
        '{"observes":[3]}',
        '{"observes":[[]],"root":1}',
        '{"observes":[[]],"palette":[1]}',
        '{"observes":[[]],"palette":[1],"colors":[0,0]}',
        '{"observes":[[]],"weights":[1]}',
    ],
    ids=lambda body: body[:50],
)
def test_damaged_text_is_refused(body):
    with pytest.raises(ValueError, match="damaged"):
        topo.CanonicalForm.parse("topo-form:1:" + body)


def test_other_versions_are_refused():
    with pytest.raises(ValueError, match="reads only"):
        topo.CanonicalForm.parse('topo-form:2:{"observes":[]}')
