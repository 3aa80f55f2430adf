"""`solve`, `sequence` and their results, from each kind of graph, on small and large inputs."""

import io
import warnings

import dynamics
import topo
from tests.benchmarks.harness import duration, header, row, timed
from topo import families
from topo.runtime import write_csv

BITS = dynamics.Binary("2/3")
warnings.simplefilter("ignore")


def kinds(graph):
    return graph, graph.to_networkx(), graph.to_igraph()


def local_calls(graph, agents):
    return [dynamics.solve(graph, BITS, rounds=3, agents=[u]) for u in agents]


header("Call", "Input", "`topo.Graph`", "networkx", "igraph")
for n in (1_000, 100_000):
    loops = (
        timed(lambda g=g: local_calls(g, range(1000)), 2)
        for g in kinds(families.random_regular(n, 3))
    )
    row("`solve`, one agent, round 3", f"cubic, {n:,}", *(duration(t / 1000) for t, _ in loops))

named = families.random_tree(100_000)
for name, graph, options in [
    ("path, 5", families.path(5), {}),
    ("Florentine families", topo.datasets.load("florentine"), {}),
    ("path, 100,000", families.path(100_000), {}),
    (
        "20,000 triangles",
        topo.as_graph(families.windmill(20_000, 4).subgraph(range(1, 60_001))),
        {},
    ),
    ("star, 100,000", families.star(100_000), {"rounds": 3}),
    ("complete, 1,000", families.complete(1000), {"rounds": 3}),
    ("grid, 300×300", families.grid(300, 300), {"rounds": 4}),
    ("tree, 100,000 names", named.with_labels([f"v{u}" for u in named]), {"rounds": 4}),
    ("scale-free, 100,000", families.scale_free(100_000, 3), {"rounds": 2}),
]:
    found = [timed(lambda g=g, o=options: dynamics.solve(g, BITS, **o), 3) for g in kinds(graph)]
    solution = found[0][1]
    when = f"round {solution.rounds}" if solution.rounds else "limit"
    call = f"`solve`, {when} ({solution.exact_share():.0%} exact)"
    row(call, name, *(duration(t) for t, _ in found))

for name, call in [
    ("`Solution.mean_error`", solution.mean_error),
    ("`Solution.to_frame`", solution.to_frame),
    ("`Solution.to_graph`", solution.to_graph),
    ("`to_frame` and CSV", lambda: write_csv(solution.to_frame(), io.StringIO())),
]:
    row(name, "100,000 agents, 2 rounds", duration(timed(call)[0]), "", "")

for name, sizes, rounds in [
    ("2 to 16", range(2, 17), None),
    ("10 to 1,000", range(10, 1001, 10), 6),
]:
    seconds, _ = timed(
        lambda s=sizes, r=rounds: dynamics.sequence(families.path, s, BITS, rounds=r)
    )
    row(
        f"`sequence`, {f'round {rounds}' if rounds else 'limit'}",
        f"paths, {name}",
        duration(seconds),
        "",
        "",
    )

for name, graph in [("grid, 5×5", families.grid(5, 5)), ("grid, 300×300", families.grid(300, 300))]:
    ours, *theirs = kinds(graph)
    row("`as_graph`", name, "", *(duration(timed(lambda g=g: topo.as_graph(g))[0]) for g in theirs))
    row(
        "`to_networkx`, `to_igraph`",
        name,
        "",
        *(duration(timed(f)[0]) for f in (ours.to_networkx, ours.to_igraph)),
    )
    for call in (topo.summary, topo.center):
        row(
            f"`{call.__name__}`",
            name,
            *(duration(timed(lambda g=g, f=call: f(g))[0]) for g in kinds(graph)),
        )
