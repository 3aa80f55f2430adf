"""Balls, forms, isomorphisms, the metric and local limits, beside networkx and igraph."""

from functools import partial
from itertools import count

import igraph
import networkx as nx

import topo
from tests.benchmarks.harness import duration, header, row, timed
from tests.topo.test_canonical import (
    blow_up,
    cyclic_square,
    de_bruijn,
    hang,
    latin_graph,
    out_tree,
    product,
    random_square,
    shuffled,
    union,
)
from topo import families
from topo.canonical.solvers import by_nauty


def kinds(graph):
    return graph, graph.to_networkx(), graph.to_igraph()


def compare(job, inputs, ours, by_networkx, by_igraph, calls=1):
    """Time our call on each kind of input, and the libraries on their own. All must agree."""
    runs = [partial(ours, given) for given in inputs]
    runs += [by_networkx and partial(by_networkx, inputs[1]), partial(by_igraph, inputs[2])]
    results = [run and timed(run, repeats=3, patience=0.5) for run in runs]
    assert len({result[1] for result in results if result}) == 1, (job, results)
    cells = [duration(result[0] / calls) if result else "-" for result in results]
    best = min(result[0] for result in results[3:] if result)
    row(job, *cells, f"{best / results[0][0]:.1f}×")


def igraph_ball(graph, root, radius):
    members = sorted(graph.neighborhood(root, radius, "out"))
    return graph.induced_subgraph(members), [int(v == root) for v in members]


def igraph_form(graph, colors=None):
    order = graph.canonical_permutation(color=colors)
    return colors and colors[order[-1]], tuple(sorted(graph.permute_vertices(order).get_edgelist()))


def networkx_ball(graph, root, radius):
    ball = nx.ego_graph(graph, root, radius)
    ball.nodes[root]["root"] = True
    return ball


def balls(job, graph, roots, radius):
    compare(
        f"ball: {job}",
        kinds(graph),
        lambda g: sum(topo.ball(g, v, radius).n for v in roots),
        lambda g: sum(len(nx.ego_graph(g, v, radius)) for v in roots),
        lambda g: sum(igraph_ball(g, v, radius)[0].vcount() for v in roots),
        len(roots),
    )


def forms(job, sample):
    compare(
        f"canonical_form: {job}",
        list(zip(*map(kinds, sample), strict=True)),
        lambda graphs: len(set(map(topo.canonical_form, graphs))),
        None,
        lambda graphs: len(set(map(igraph_form, graphs))),
        len(sample),
    )


def isomorphisms(job, graph, small=False):
    other = shuffled(graph).with_labels(range(graph.n))
    compare(
        f"isomorphism: {job}",
        list(zip(kinds(graph), kinds(other), strict=True)),
        lambda pair: len(topo.isomorphism(*pair)),
        (lambda pair: len(nx.vf2pp_isomorphism(*pair))) if small else None,
        lambda pair: len(pair[0].isomorphic_bliss(pair[1], return_mapping_12=True)[1]),
    )


def networkx_agree(first, second, radius):
    one, other = networkx_ball(*first, radius), networkx_ball(*second, radius)
    return nx.vf2pp_is_isomorphic(one, other, "root")


def igraph_agree(first, second, radius):
    (one, ours), (other, theirs) = igraph_ball(*first, radius), igraph_ball(*second, radius)
    return one.isomorphic_bliss(other, color1=ours, color2=theirs)


def distances(job, first, second, small=False):
    def plain(agree, pair):
        return next(r for r in count() if not agree((pair[0], 0), (pair[1], 0), r + 1))

    compare(
        f"distance: {job}",
        list(zip(kinds(first), kinds(second), strict=True)),
        lambda pair: topo.distance((pair[0], 0), (pair[1], 0)).radius,
        partial(plain, networkx_agree) if small else None,
        partial(plain, igraph_agree),
    )


def limits(job, sequence, radius):
    """The libraries find only where each ball becomes constant: no L, no matching."""

    def plain(agree, graphs):
        def start(r):
            earlier = reversed(range(len(graphs) - 1))
            last = graphs[-1], 0
            return next((k + 1 for k in earlier if not agree((graphs[k], 0), last, r)), 0)

        return tuple(map(start, range(radius + 1)))

    compare(
        f"local_limit: {job}",
        list(zip(*map(kinds, sequence), strict=True)),
        lambda graphs: topo.local_limit([(g, 0) for g in graphs], radius).constant_from,
        partial(plain, networkx_agree),
        partial(plain, igraph_agree),
    )


def beside_the_libraries():
    header("job", "topo.Graph", "networkx input", "igraph input", "networkx", "igraph", "ratio")
    topo.canonical_form(families.random_regular(100))  # compiles every route
    grid, hubs = families.grid(400, 400), families.scale_free(30_000)
    balls("radius 2, 10×10 grid", families.grid(10, 10), range(100), 2)
    balls("radius 2, 400×400 grid", grid, range(5_000, 5_300), 2)
    balls("radius 1, a leaf of a 100,000-star", families.star(100_000), range(1, 11), 1)
    balls("radius 4, scale-free 30,000", hubs, [0], 4)
    forms("8 vertices", [families.erdos_renyi(8, 0.4, rng=k) for k in range(500)])
    forms("grid balls of radius 3", [shuffled(grid_ball(grid), k) for k in range(100)])
    forms("scale-free 30,000", [hubs])
    forms("200×200 grid", [families.grid(200, 200)])
    forms("200×200 torus", [families.torus(200, 200)])
    forms("12-cube", [families.hypercube(12)])
    forms("30×30 rook's graph", [families.rook(30, 30)])
    isomorphisms("100×100 torus", families.torus(100, 100))
    isomorphisms("Petersen", families.petersen(), small=True)
    isomorphisms("random digraph 300", families.random_digraph(300, 0.02), small=True)
    isomorphisms("scale-free 30,000", hubs)
    isomorphisms("random cubic 5,000", families.random_regular(5_000))
    distances("cycles 20, 21", families.cycle(20), families.cycle(21), small=True)
    distances("400×400 grid, scale-free", grid, hubs, small=True)
    distances("paths 2,000, 2,001", families.path(2_000), families.path(2_001))
    limits("cycles 3..40, radius 3", [families.cycle(n) for n in range(3, 41)], 3)
    limits("tori 5..100, radius 8", [families.torus(n, n) for n in range(5, 101, 5)], 8)


def first_form(graph):
    """Small pieces are remembered, which would hide the cost of nauty."""
    by_nauty.cache_clear()
    return topo.canonical_form(graph)


def regular_graphs():
    """igraph's form is its canonical order and the sorted edges; its orbits are only generators."""
    header(
        "graph",
        "vertices",
        "form",
        "ratio",
        "ratio to the order alone",
        "orbits",
        "ratio",
        "target",
    )
    for name, graph in [
        *(
            (f"De Bruijn, {k} letters", de_bruijn(k, n))
            for k, n in [(2, 3), (2, 4), (2, 6), (2, 12), (3, 2), (3, 4), (3, 7), (4, 3), (4, 5)]
        ),
        *(("cyclic Latin square", latin_graph(cyclic_square(n))) for n in (4, 6, 9, 12, 30)),
        *(("random Latin square", latin_graph(random_square(n))) for n in (5, 7, 10, 15, 25)),
        *(
            ("Shrikhande × cycle", product(families.shrikhande(), families.cycle(n)))
            for n in (1, 3, 5, 20, 1000)
        ),
        *(("small world", families.small_world(n, 4, 0.1)) for n in (100, 100_000)),
    ]:
        theirs = graph.to_igraph()
        assert topo.canonical_form(graph) == topo.canonical_form(shuffled(graph))
        form, whole, order, orbits, group = (
            timed(call, repeats=30, patience=0.3)[0]
            for call in (
                partial(first_form, graph),
                partial(igraph_form, theirs),
                theirs.canonical_permutation,
                partial(topo.orbits, graph),
                theirs.automorphism_group,
            )
        )
        forms = duration(form), f"{whole / form:.1f}×", f"{order / form:.1f}×"
        row(name, f"{graph.n:,}", *forms, duration(orbits), f"{group / orbits:.1f}×", "0.9×")


def generators():
    header("job", "topo", "igraph", "ratio")
    n, made = 50_000, igraph.Graph
    sample = families.erdos_renyi(n, 6 / n)
    for job, ours, theirs in [
        ("cycle", partial(families.cycle, n), partial(made.Ring, n)),
        ("torus", partial(families.torus, 300, 300), partial(made.Lattice, [300, 300])),
        ("complete", partial(families.complete, 700), partial(made.Full, 700)),
        ("G(n, p)", partial(families.erdos_renyi, n, 6 / n), partial(made.Erdos_Renyi, n, 6 / n)),
        ("random cubic", partial(families.random_regular, n), partial(made.K_Regular, n, 3)),
        ("random tree", partial(families.random_tree, n), partial(made.Tree_Game, n)),
        (
            "small world",
            partial(families.small_world, n),
            partial(made.Watts_Strogatz, 1, n, 2, 0.1),
        ),
        ("scale-free", partial(families.scale_free, n), partial(made.Barabasi, n, 2)),
        ("to_networkx", sample.to_networkx, sample.to_igraph().to_networkx),
    ]:
        (seconds, graph), (plain, other) = (timed(call, repeats=3) for call in (ours, theirs))
        assert len(graph) == len(getattr(other, "vs", other))
        row(
            f"{job}, {len(graph):,} vertices",
            duration(seconds),
            duration(plain),
            f"{plain / seconds:.1f}×",
        )


def grid_ball(grid):
    ball = topo.ball(grid, 5_000, 3)
    return topo.Graph(ball.indptr, ball.indices)


def hard_graphs():
    header("canonical_form", "vertices", "time", "target")
    for name, graph, target in [
        ("star", families.star(20_001), "5 s"),
        ("out-tree", out_tree(10_000), "5 s"),
        ("in-tree", out_tree(10_000).reverse(), "5 s"),
        ("windmill of 500 cliques", families.windmill(500, 6), "5 s"),
        ("path", families.path(1_000_000), ""),
        ("cycle", families.cycle(100_000), ""),
        ("binary tree", families.balanced_tree(2, 16), ""),
        ("spider", hang(families.star(1_000), families.path(100)), ""),
        ("complete 100-partite", blow_up(families.complete(100), families.empty(10)), ""),
        ("1,000 cycles", union(*(families.cycle(3 + k % 200) for k in range(1_000))), ""),
        ("book", product(families.star(50_000), families.path(2)), ""),
        ("ring of 5-cycles", hang(families.cycle(20_000), families.cycle(5)), ""),
        ("hypercube", families.hypercube(13), ""),
        ("random cubic", families.random_regular(100_000), ""),
    ]:
        seconds, form = timed(partial(topo.canonical_form, graph), repeats=2)
        assert form == topo.canonical_form(shuffled(graph))
        row(name, f"{graph.n:,}", duration(seconds), target)


if __name__ == "__main__":
    beside_the_libraries()
    regular_graphs()
    generators()
    hard_graphs()
