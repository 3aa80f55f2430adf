from __future__ import annotations

import click

import topo
from topo import console


@click.command()
@click.argument("rooted", metavar="GRAPH VERTEX [GRAPH] VERTEX", nargs=-1, required=True)
@click.option("--max-radius", type=int, help="Compare no balls larger than this.")
@click.option("--colors", metavar="ATTRIBUTE", help="A vertex attribute that must match too.")
@console.graph_options
@console.output_options()
def command(
    rooted: tuple[str, ...],
    max_radius: int | None,
    colors: str | None,
    reading: console.Reading,
    output: console.Output,
) -> None:
    """Measure the distance D between two rooted graphs.

    D = 2^-R, where R is the largest radius at which their balls are isomorphic. Leave out the
    second GRAPH to compare two vertices of the first. An infinite graph's VERTEX is `root`.
    If the balls never differ, R is infinite (null in JSON).

    \b
    topo distance path:9 4 cycle:12 0
    topo distance karate 0 33
    topo distance line root cycle:12 0
    """
    if len(rooted) not in (3, 4):
        raise ValueError("give GRAPH VERTEX GRAPH VERTEX, or GRAPH VERTEX VERTEX")
    first = second = console.load_graph(rooted[0], reading, infinite=True)
    if len(rooted) == 4 and rooted[2] != rooted[0]:
        second = console.load_graph(rooted[2], reading, infinite=True)
    found = topo.distance(
        (first, console.find_vertex(first, rooted[1])),
        (second, console.find_vertex(second, rooted[-1])),
        max_radius=max_radius,
        colors=colors,
    )
    output.emit(text=lambda: [_sentence(found)], data=found.to_dict)


def _sentence(found: topo.Distance) -> str:
    if found.radius == float("inf"):
        return "D = 0: what the two roots can reach is isomorphic."
    if found.radius < 0:
        return "D = 2: the roots differ in colour."
    agree = f"2^-{found.radius}: the balls are isomorphic up to radius {found.radius}"
    return (
        f"D = {agree}, and no further." if found.exact else f"D ≤ {agree}; the search ended there."
    )
