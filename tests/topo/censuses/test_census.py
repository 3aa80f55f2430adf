from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topo
from tests.strategies import graphs
from tests.topo.censuses.literal import classes_of, literal_classes
from topo import families
from topo.censuses import hierarchy, matching, splitting
from topo.censuses.unions import side_by_side

# Directed or not; classes and singletons at radii 1 to 3; the largest component's return lengths.
NETWORKS = {
    "power-grid.txt": (False, [150, 2064, 3827], [88, 1712, 3386], None),
    "ca-GrQc.txt.gz": (False, [857, 3008, 3353], [689, 2450, 2718], None),
    "facebook_combined.txt.gz": (False, [3385, 3865, 3865], [3281, 3785, 3785], None),
    "karnataka-village-1.csv.gz": (False, [347, 602, 612], [296, 486, 488], None),
    "email-Eu-core.txt": (True, [715, 821, 821], [691, 817, 817], [17730, 5815, 503, 88, 2]),
    "polblogs.gml": (
        True, [799, 1000, 1010], [770, 979, 997], [4594, 6058, 3951, 866, 190, 100, 22]
    ),
    "p2p-Gnutella31.txt.gz": (
        True,
        [166, 5791, 13963],
        [82, 4760, 13655],
        [0, 169, 250, 680, 1620, 4156, 6818, 8504, 9015, 7089, 4853, 3093, 1813,
         1039, 679, 440, 268, 140, 111, 78, 29, 39, 22, 5, 6],
    ),
}  # fmt: skip


def shuffled(graph, seed=0):
    new = np.random.default_rng(seed).permutation(graph.n)
    return topo.Graph.from_edges(graph.n, new[graph.tails], new[graph.indices])


def copies(graph, count=2):
    return shuffled(side_by_side([graph] * count)[0])


def by_forms(graph, radius):
    classes = {}
    for root in graph:
        classes.setdefault(topo.canonical_form(topo.ball(graph, root, radius)), []).append(root)
    return sorted(classes.values(), key=len, reverse=True)


@pytest.fixture(params=[-1, 3, 0], ids=["hashes", "two-bit hashes", "no hashes"])
def any_hash(request, monkeypatch):
    monkeypatch.setattr(splitting, "HASH_MASK", request.param)


@given(graphs(min_n=0, max_n=7), st.integers(0, 3), st.booleans(), st.randoms())
def test_classes_are_those_of_the_definition_whatever_the_hash(graph, radius, colored, random):
    graph = copies(graph)
    colors = {v: random.choice("aaab") for v in graph} if colored else None
    expected = literal_classes(graph, radius, colors)
    for mask in (-1, 1, 0):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(splitting, "HASH_MASK", mask)
            assert classes_of(topo.census(graph, radius, colors=colors)) == expected


@pytest.mark.parametrize("radius", [1, 2])
def test_balls_that_colour_refinement_confuses_are_told_apart(radius, any_hash):
    union, _ = side_by_side([shuffled(families.shrikhande()), shuffled(families.rook(4, 4))])
    assert classes_of(topo.census(union, radius)) == [list(range(16)), list(range(16, 32))]


def test_relabellings_that_differ_are_merged_by_canonical_forms(any_hash):
    """Refinement cannot tell a vertex of the hexagon from one of a triangle."""
    rim = nx.disjoint_union_all([nx.cycle_graph(3), nx.cycle_graph(3), nx.cycle_graph(6)])
    rim.add_edges_from((12, v) for v in range(12))
    graph = copies(topo.as_graph(rim), 8)
    assert topo.census(graph, 1).sizes == [48, 48, 8]


@pytest.mark.parametrize(
    "graph",
    [
        families.random_regular(60, 3),
        families.random_regular(30, 5),
        copies(families.scale_free(40, 2)),
        copies(families.random_digraph(40, 0.06)),
        copies(families.wheel(90)),
        shuffled(families.torus(5, 6)),
        shuffled(families.royal_family(30)),
    ],
)
def test_larger_graphs_agree_with_canonical_forms(graph, monkeypatch):
    monkeypatch.setattr(matching, "STINT", 2000)
    for radius in (1, 3):
        expected = by_forms(graph, radius)
        for mask in (-1, 0):
            monkeypatch.setattr(splitting, "HASH_MASK", mask)
            assert classes_of(topo.census(graph, radius)) == expected


def test_trees_are_settled_by_the_first_ordering(monkeypatch):
    refined = []

    def match(*arguments, refine, **options):
        refined.append(refine)
        return matching.match(*arguments, refine=refine, **options)

    monkeypatch.setattr(splitting, "match", match)
    assert len(topo.census(copies(families.random_tree(60)), 4).sizes) <= 60
    assert refined == [False] * 4


@given(graphs(min_n=6, max_n=14), st.integers(1, 3), st.integers(1, 4))
def test_refinement_alone_gives_the_same_classes(graph, radius, step):
    """A circulant laid over the graph leaves refinement more to do."""
    own = np.arange(graph.n)
    ring = topo.Graph.from_edges(graph.n, own, (own + step) % graph.n, mutual=not graph.directed)
    graph = copies(topo.as_graph(graph.to_scipy() + ring.to_scipy(), directed=True), 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            splitting, "match", lambda *a, **k: matching.match(*a, **k | {"refine": True})
        )
        assert classes_of(topo.census(graph, radius)) == by_forms(graph, radius)


@given(graphs())
def test_twins_are_the_vertices_that_can_swap_places(graph):
    def swap(u, v):
        return graph.with_labels([{u: v, v: u}.get(w, w) for w in graph]) == graph

    assert splitting.twins(graph).tolist() == [min(v for v in graph if swap(u, v)) for u in graph]


def test_orbits_change_nothing(monkeypatch):
    graph = copies(side_by_side([families.wheel(9), families.random_tree(30)])[0])
    colors = {v: v % 11 == 0 for v in graph}
    expected = topo.census(graph, 9, colors=colors)
    monkeypatch.setattr(splitting, "_ORBITS_COST", 1)
    monkeypatch.setattr(splitting, "_ORBITS_OVERHEAD", 0)
    found = topo.census(graph, 9, colors=colors)
    assert (found.class_of, found.by_radius()) == (expected.class_of, expected.by_radius())


def test_every_smaller_radius_is_known():
    graph = copies(side_by_side([families.path(40), families.directed_cycle(23)])[0])
    deep = topo.census(graph, 10**30)
    for radius in range(26):
        direct = topo.census(graph, radius)
        assert deep.at_radius(radius).class_of == direct.class_of
        assert deep.at_radius(radius).by_radius() == direct.by_radius()
        assert deep.by_radius()[radius]["classes"] == len(direct.sizes)
    assert [row["classes"] for row in deep.by_radius()[:22]] == [1, *range(3, 22), 21, 21]


@given(st.integers(1, 40), st.sampled_from([5, 6, 9, 10**30]), st.booleans(), st.randoms())
def test_refinement_in_rounds_gives_the_classes_of_a_forest(n, radius, mutual, random):
    edges = [(v, random.randrange(max(0, v - 2), v)) for v in range(1, n) if random.random() < 0.95]
    edges = np.array([edge[:: random.choice([1, 1, 1, -1])] for edge in edges], int).reshape(-1, 2)
    graph = copies(topo.Graph.from_edges(n, *edges.T, mutual=mutual))
    colors = [random.random() < 0.05 for _ in graph]
    calls = topo.census, lambda *a, **k: topo.sampled_census(*a, n, **k)
    expected = [call(graph, radius, colors=colors).hierarchy for call in calls]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hierarchy, "_SMALL_FOREST", 0)
        patch.setattr(hierarchy, "Splitter", None)
        found = [call(graph, radius, colors=colors).hierarchy for call in calls]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.born.tolist() == theirs.born.tolist()
        assert ours.parent.tolist() == theirs.parent.tolist()


@given(graphs(max_n=6))
def test_only_forests_are_taken_for_forests(graph):
    mixed = graph.directed and graph.mutual().m < graph.m
    assert hierarchy.is_forest(graph) == (nx.is_forest(graph.mutual().to_networkx()) and not mixed)


def test_a_long_path_at_a_long_radius_reads_no_ball(monkeypatch):
    monkeypatch.setattr(splitting, "match", None)
    assert topo.census(families.path(100_000), 20_000).sizes == [60_000, *[2] * 20_000]


def test_counts_can_be_compared_between_graphs():
    club = nx.karate_club_graph()
    ours = topo.census(club, 1, colors="club")
    forms = Counter(topo.canonical_form(topo.ball(club, v, 1, colors="club")) for v in club)
    assert ours.counts == forms
    assert topo.census(nx.relabel_nodes(club, str), 1, colors="club").counts == forms
    assert ours.by_radius()[-1]["singletons"] == ours.singletons == list(forms.values()).count(1)
    assert ours.to_frame().set_index("vertex")["class"].to_dict() == ours.class_of
    assert ours.to_frame("class")["size"].tolist() == ours.sizes


@pytest.mark.filterwarnings("ignore::topo.GraphWarning")
@pytest.mark.parametrize("name", NETWORKS)
def test_public_networks(name, networks):
    directed, classes, singletons, lengths = NETWORKS[name]
    graph = topo.read_graph(networks / name, directed=directed)
    rows = topo.census(graph, 3).by_radius()[1:]
    assert [row["classes"] for row in rows] == classes
    assert [row["singletons"] for row in rows] == singletons
    if directed:
        expected = {length: count for length, count in enumerate(lengths, 1) if count}
        assert not topo.is_strongly_connected(graph)
        assert topo.return_lengths(topo.largest_component(graph)).histogram() == expected


def test_a_sample_is_classified_exactly_and_labelled():
    graph = families.random_tree(400)
    full, sample = topo.census(graph, 2), topo.sampled_census(graph, 2, 150)
    pairs = {(k, full.class_of[v]) for v, k in sample.class_of.items()}
    assert len(pairs) == len({k for _, k in pairs}) == len(sample.sizes)
    assert (full.kind, sample.kind, sum(sample.sizes)) == ("exact", "estimated", 150)
    assert set(sample.to_frame().kind) == {"estimated"}
    assert topo.sampled_census(graph, 2, 10**6).low.tolist() == full.shares.tolist()


def test_intervals_are_clopper_pearson():
    from scipy.stats import binomtest

    for graph in (families.grid(20, 20), families.cycle(400)):
        sample = topo.sampled_census(graph, 1, 60, confidence=0.9)
        for size, low, high in zip(sample.sizes, sample.low, sample.high, strict=True):
            assert (low, high) == pytest.approx(binomtest(size, 60).proportion_ci(0.9))


@pytest.mark.parametrize("take", [topo.census, lambda *a, **k: topo.sampled_census(*a, 5, **k)])
def test_saving_keeps_labels_and_colours(take, tmp_path):
    labels = [1, "1", (1, ("é", 2.5)), frozenset([3]), b"\0", 10**30, None]
    graph = families.directed_path(7).with_labels(labels)
    saved = take(graph, 2, colors=dict(zip(labels, [1, "1", None, (1, 2), {3}, 1, 1], strict=True)))
    saved.save(tmp_path / "a")
    loaded = topo.Census.load(tmp_path / "a")
    assert (type(loaded), loaded.graph, loaded.counts) == (type(saved), graph, saved.counts)
    assert loaded.to_dict() == saved.to_dict()


def test_a_damaged_file_is_refused_or_read_right(tmp_path):
    path, saved = tmp_path / "a", topo.census(families.path(9), 2)
    saved.save(path)
    whole, random = path.read_bytes(), np.random.default_rng(0)
    for place in random.integers(len(whole), size=100).tolist():
        for data in (whole[:place], whole[:place] + b"\xff" + whole[place + 1 :]):
            path.write_bytes(data)
            try:
                assert topo.Census.load(path).class_of == saved.class_of
            except ValueError as error:
                assert "not a saved census" in str(error)


def test_another_version_is_named(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("topo.censuses.storage.VERSION", 2)
        topo.census(families.path(3), 1).save(tmp_path / "a")
    with pytest.raises(ValueError, match="format 2"):
        topo.Census.load(tmp_path / "a")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda g: topo.census(g, -1), "radius"),
        (lambda g: topo.census(g, 1, colors="age"), "attribute 'age'"),
        (lambda g: topo.census(g, 1, colors={0: 1}), "vertex 1"),
        (lambda g: topo.census(topo.infinite.line(), 1), "finite"),
        (lambda g: topo.census(g, 1).representative(2), "no class 2"),
        (lambda g: topo.census(g, 1).at_radius(2), "reaches radius 1"),
        (lambda g: topo.census(g, 1).to_frame("ball"), "by must be"),
        (lambda g: topo.census(g.with_labels([0, 1, int]), 1).save("unused"), "cannot save"),
        (lambda g: topo.sampled_census(g, 1, 0), "samples"),
        (lambda g: topo.sampled_census(g, 1, confidence=95), "confidence"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(families.path(3))
