from collections.abc import Iterator
from typing import Any

import click

import topo
from topo import console
from topo.errors import plural

_SHOWN_EDGES = 20


@click.command()
@click.argument("graph")
@click.option("-L", "--check", "bound", type=int, help="Also list the edges that break this L.")
@console.graph_options
@console.output_options(csv=True)
def command(
    graph: str, bound: int | None, reading: console.Reading, output: console.Output
) -> None:
    """Find the least L at which the graph is L-locally strongly connected.

    An edge's return length is that of the shortest way back along it, and L is the largest.
    --csv lists every edge's return length, or with -L the edges that break it.
    """
    loaded = console.load_graph(graph, reading)
    broken = None if bound is None else topo.breaking_edges(loaded, bound)

    def facts() -> dict[str, Any]:
        largest = topo.largest_component(loaded)
        histogram = topo.return_lengths(largest).histogram()
        longest = max(histogram, default=0)
        return {
            "strongly_connected": topo.is_strongly_connected(loaded),
            "locality": longest if largest.n == loaded.n else topo.locality(loaded),
            "largest_component": {
                "n": largest.n,
                "m": largest.m,
                "locality": longest,
                "return_lengths": histogram,
            },
        }

    def text() -> Iterator[str | console.Table]:
        yield from _lines(facts())
        if broken is not None:
            yield f"{plural(len(broken), 'edge')} break{'s' * (len(broken) == 1)} L = {bound}."
            if broken:
                frame = broken.to_frame(limit=_SHOWN_EDGES)
                yield console.Table(list(frame), frame.itertuples(index=False))
            if len(broken) > _SHOWN_EDGES:
                yield "--csv lists them all."

    output.emit(
        text=text,
        data=lambda: facts() | ({} if broken is None else {"breaking_edges": broken.to_frame()}),
        frame=lambda: (topo.return_lengths(loaded) if broken is None else broken).to_frame(),
    )


def _lines(facts: dict[str, Any]) -> Iterator[str | console.Table]:
    largest, locality = facts["largest_component"], facts["locality"]
    if facts["strongly_connected"]:
        yield f"The graph is strongly connected, with L = {locality}."
    else:
        why = "some edge has no way back" if locality == float("inf") else f"L = {locality}"
        yield f"The graph is not strongly connected, and {why}."
        size = plural(largest["n"], "vertex")
        yield f"Its largest component has {size} and L = {largest['locality']}."
    if largest["return_lengths"]:
        yield console.Table(["return length", "arcs"], largest["return_lengths"].items())
