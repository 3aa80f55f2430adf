"""`topo.return_lengths` beside the scipy baseline, and on graphs whose cycles are long."""

import warnings
from functools import partial

import numpy as np

import topo
from tests.benchmarks.baselines import return_lengths_scipy
from tests.benchmarks.harness import NETWORKS, duration, header, row, timed


def random_digraph(n, arcs):
    return topo.Graph.from_edges(n, *np.random.default_rng(0).integers(n, size=(2, arcs)))


def circulant(n, *steps):
    tails = np.tile(np.arange(n), len(steps))
    return topo.Graph.from_edges(n, tails, (tails + np.repeat(steps, n)) % n)


def histogram(graph):
    return topo.return_lengths(topo.Graph(graph.indptr, graph.indices)).histogram()


def compared():
    for name, target in [("p2p-Gnutella31.txt.gz", "5×"), ("email-Eu-core.txt", "")]:
        if (NETWORKS / name).exists():
            yield name, topo.read_graph(NETWORKS / name, directed=True), target
    yield "random digraph, 100,000 vertices, 300,000 arcs", random_digraph(100_000, 300_000), "5×"


def main():
    warnings.simplefilter("ignore", topo.GraphWarning)
    histogram(circulant(1000, 1))
    header("return lengths, largest component", "scipy", "topo", "ratio", "target")
    for name, graph, target in compared():
        core = topo.largest_component(graph)
        theirs, expected = timed(partial(return_lengths_scipy.histogram, core.to_scipy()))
        ours, found = timed(partial(histogram, core))
        assert found == expected, name
        row(name, duration(theirs), duration(ours), f"{theirs / ours:.1f}×", target)
    header("return lengths", "L", "topo")
    for name, graph in [
        ("directed cycle, 1,000,000 vertices", circulant(1_000_000, 1)),
        ("directed ring with steps 1, 2 and 3, 100,000 vertices", circulant(100_000, 1, 2, 3)),
        ("directed twisted torus, 300×300", circulant(90_000, 1, 300)),
        ("royal family, 100,000 vertices", topo.families.royal_family(100_000)),
        ("grid, 1000×1000", topo.families.grid(1000, 1000)),
    ]:
        seconds, found = timed(partial(histogram, graph), repeats=2)
        row(name, f"{max(found):,}", duration(seconds))


if __name__ == "__main__":
    main()
