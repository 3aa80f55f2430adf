"""Reading and writing files, beside pandas, networkx and igraph."""

import tempfile
import warnings
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse

import topo
from tests.benchmarks.harness import duration, header, row, timed


def write_edges(path, ends, delimiter, names):
    name = "user" * names
    with path.open("w") as file:
        for part in np.array_split(ends.T, 100):
            file.write("".join([f"{name}{u}{delimiter}{name}{w}\n" for u, w in part.tolist()]))


def with_pandas(path, delimiter, names):
    """Integer labels serve as row numbers, which spares the baseline any renumbering."""
    table = pd.read_csv(path, sep=delimiter, header=None)
    ends = table[0].to_numpy(), table[1].to_numpy()
    if names:
        ends = pd.factorize(pd.concat([table[0], table[1]]))[0].reshape(2, -1)
    n = max(ends[0].max(), ends[1].max()) + 1
    return scipy.sparse.csr_array((np.ones(len(table), bool), tuple(ends)), shape=(n, n))


def compare(job, ours, name, theirs, target=""):
    (seconds, result), (baseline, expected) = timed(ours), timed(theirs)
    row(job, duration(seconds), name, duration(baseline), f"{baseline / seconds:.1f}×", target)
    return result, expected


def edge_list(path, m, delimiter, names):
    write_edges(path, np.random.default_rng(0).integers(m // 10, size=(2, m)), delimiter, names)
    graph, matrix = compare(
        f"read {m:,} edges, {'text' if names else 'integer'} labels",
        lambda: topo.read_graph(path, directed=True),
        "pandas + scipy",
        lambda: with_pandas(path, delimiter, names),
        ("≥ 1×" if names else "≥ 0.75×") if m == 10**7 else "",
    )
    assert graph.m == matrix.nnz - np.count_nonzero(matrix.diagonal())


def other_format(path, graph, write, read):
    write(graph.to_igraph(), str(path))
    ours, theirs = compare(
        f"read {path.suffix}, {graph.m:,} edges",
        lambda: topo.read_graph(path),
        "networkx",
        lambda: read(path),
    )
    assert ours.m == theirs.number_of_edges() == graph.m


def main(folder):
    warnings.simplefilter("ignore", topo.GraphWarning)
    header("job", "time", "baseline", "its time", "speed-up", "target")
    edge_list(folder / "g.txt", 10**7, " ", names=False)
    edge_list(folder / "g.csv", 10**7, ",", names=True)
    edge_list(folder / "g.txt", 10**5, "\t", names=False)
    other = nx.gnm_random_graph(10_000, 50_000, seed=0)
    graph = topo.as_graph(other)
    other_format(folder / "g.gml", graph, igraph.Graph.write_gml, lambda p: nx.read_gml(p, "id"))
    other_format(folder / "g.graphml", graph, igraph.Graph.write_graphml, nx.read_graphml)
    for path, write in (
        (folder / "g.graphml", nx.write_graphml),
        (folder / "g.txt", nx.write_edgelist),
    ):
        compare(
            f"write {path.suffix}, {graph.m:,} edges",
            lambda path=path: topo.write_graph(graph, path),
            "networkx",
            lambda path=path, write=write: write(other, folder / f"nx{path.suffix}"),
        )
        assert topo.read_graph(path) == graph
    lines = [topo.to_graph6(nx.gnm_random_graph(9, 14, seed=k)) for k in range(100)] * 200
    (folder / "g.g6").write_text("\n".join(lines))
    ours, theirs = compare(
        f"read {len(lines):,} graphs of graph6",
        lambda: list(topo.read_graphs(folder / "g.g6")),
        "networkx",
        lambda: nx.read_graph6(folder / "g.g6"),
    )
    assert ours[-1] == topo.as_graph(theirs[-1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
