"""`topo.census` beside the igraph baseline, on hubs, and from the shell on a million vertices."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import topo
from tests.benchmarks.baselines import census_igraph
from tests.benchmarks.harness import NETWORKS, duration, header, row, timed
from topo import families

FILES = [
    ("power-grid.txt", False, "15×"),
    ("ca-GrQc.txt.gz", False, "10×"),
    ("facebook_combined.txt.gz", False, "10×"),
    ("karnataka-village-1.csv.gz", False, "10×"),
    ("email-Eu-core.txt", True, "10×"),
    ("polblogs.gml", True, "10×"),
    ("p2p-Gnutella31.txt.gz", True, "10×"),
]


def compared():
    for name, directed, target in FILES:
        if (NETWORKS / name).exists():
            yield name, topo.read_graph(NETWORKS / name, directed=directed), target
    yield "random cubic, 100,000 vertices", families.random_regular(100_000, 3), "15×"
    yield "grid, 300×300", families.grid(300, 300), "25×"
    yield "scale-free, 20,000 vertices", families.scale_free(20_000, 2), "10×"
    yield "random digraph, 50,000 vertices", families.random_digraph(50_000, 2 / 50_000), "10×"


def classes(graph, radius=3):
    """Take the census of a new copy, so that nothing cached on the graph is used again."""
    return topo.census(topo.Graph(graph.indptr, graph.indices), radius).classes.tolist()


def beside_igraph():
    header("census, radius 3", "classes", "igraph", "topo", "ratio", "target")
    for name, graph, target in compared():
        theirs, expected = timed(partial(census_igraph.census, graph.to_igraph(), 3), patience=1)
        ours, found = timed(partial(classes, graph))
        count = len(set(found))
        assert count == len(set(expected)) == len(set(zip(found, expected, strict=True))), name
        row(name, f"{count:,}", duration(theirs), duration(ours), f"{theirs / ours:.0f}×", target)


def on_hard_shapes():
    header("census", "radius", "classes", "topo")
    for name, graph, radius in [
        ("star, 1,000,000 vertices", families.star(1_000_000), 3),
        ("windmill of 20,000 cliques", families.windmill(20_000, 4), 3),
        ("scale-free tree, 100,000 vertices", families.scale_free(100_000, 1), 3),
        ("royal family, 100,000 vertices", families.royal_family(100_000), 3),
        ("complete graph, 2,000 vertices", families.complete(2000), 3),
        ("path, 10,000 vertices", families.path(10_000), 1000),
        ("path, 1,000,000 vertices", families.path(1_000_000), 200_000),
        ("ladder, 4,000 vertices", families.ladder(2_000), 400),
    ]:
        seconds, found = timed(partial(classes, graph, radius), repeats=2)
        row(name, radius, f"{max(found) + 1:,}", duration(seconds))


def from_the_shell():
    header("`topo census FILE --radius 2 --json`", "time", "target")
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for n in (100_000, 1_000_000):
            path = Path(folder, "edges.txt")
            np.savetxt(path, np.random.default_rng(0).integers(n, size=(3 * n, 2)), "%d")
            command = [Path(sys.executable).with_name("topo"), "census", path, "--undirected"]
            command += ["--radius", "2", "--json"]
            run = partial(subprocess.run, command, capture_output=True, check=True)
            times.append(timed(run, repeats=2)[0])
    row("100,000 vertices, 300,000 edges", duration(times[0]), "")
    row("1,000,000 vertices, 3,000,000 edges", duration(times[1]), "30 s")
    row("growth", f"{times[1] / times[0]:.1f}×", "at most 15×")


if __name__ == "__main__":
    warnings.simplefilter("ignore", topo.GraphWarning)
    classes(families.grid(5, 5))
    beside_igraph()
    on_hard_shapes()
    from_the_shell()
