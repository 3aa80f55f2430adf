"""The remaining public calls, from each kind of graph, on a small and a large input."""

import networkx as nx

import dynamics
import topo
from tests.benchmarks.harness import duration, header, row, timed
from topo import families

BITS = dynamics.Binary("2/3")
UNDIRECTED = families.small_world(100, 4, 0.1), families.small_world(100_000, 4, 0.1)
DIRECTED = families.random_digraph(100, 0.03), families.random_digraph(100_000, 3e-5)
WHOLE = families.cycle(6), families.grid(4, 4)


def has_triangle(ball):
    return ball.m >= ball.n


def plain_components(_, in_networkx, in_igraph):
    return [
        lambda: list(nx.strongly_connected_components(in_networkx)),
        lambda: list(in_igraph.components()),
    ]


def plain_largest(_, __, in_igraph):
    return [lambda: in_igraph.components().giant()]


CALLS = [
    ("components", topo.components, DIRECTED, plain_components),
    ("largest_component", topo.largest_component, DIRECTED, plain_largest),
    ("return_lengths", topo.return_lengths, DIRECTED, None),
    ("locality", lambda g: topo.locality(topo.largest_component(g)), DIRECTED, None),
    (
        "is_locally_strongly_connected",
        lambda g: topo.is_locally_strongly_connected(g, 3),
        DIRECTED,
        None,
    ),
    ("local_core", lambda g: topo.local_core(g, 3), DIRECTED, None),
    ("breaking_edges", lambda g: topo.breaking_edges(g, 15), DIRECTED, None),
    ("orbits", topo.orbits, UNDIRECTED, lambda _, __, g: [g.automorphism_group]),
    ("census", lambda g: topo.census(g, 2), UNDIRECTED, None),
    ("Census.counts", lambda g: topo.census(g, 2).counts, UNDIRECTED, None),
    ("sampled_census", lambda g: topo.sampled_census(g, 2, 1000), UNDIRECTED, None),
    ("compare_censuses", lambda g: topo.compare_censuses(g, UNDIRECTED[0], 2), UNDIRECTED, None),
    (
        "distance_matrix",
        lambda g: topo.distance_matrix(g, range(100), max_radius=3),
        UNDIRECTED,
        None,
    ),
    ("local_property", lambda g: topo.local_property(g, has_triangle, 1), UNDIRECTED, None),
    ("hypotheses", lambda g: dynamics.hypotheses(g, BITS), DIRECTED, None),
    ("plan", lambda g: dynamics.plan(g, BITS, rounds=3), UNDIRECTED, None),
    ("agreement", lambda g: dynamics.agreement(g, BITS), WHOLE, None),
    ("proof.Process", lambda g: dynamics.proof.Process(g, BITS), WHOLE, None),
]

header(
    "Call", "Vertices", "`topo.Graph`", "networkx input", "igraph input", "Ratio to the plain way"
)
for name, call, graphs, plain in CALLS:
    for graph in graphs:
        kinds = graph, graph.to_networkx(), graph.to_igraph()
        seconds = [timed(lambda g=g, f=call: f(g), 3)[0] for g in kinds]
        ratio = plain and f"{min(timed(way, 3)[0] for way in plain(*kinds)) / seconds[0]:.1f}×"
        row(f"`{name}`", f"{graph.n:,}", *map(duration, seconds), ratio or "")
