from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import topo
from topo import console, runtime
from topo.cli._comparisons import LAW_COLUMNS, difference_lines, rounded_table

_SUFFIX = ".census"


@click.command()
@click.argument("graph")
@click.option("-r", "--radius", type=int, help="How many steps to follow.")
@click.option("--colors", metavar="ATTRIBUTE", help="A vertex attribute that must match too.")
@click.option("--sample", type=int, metavar="N", help="Estimate the shares from N random roots.")
@click.option("--compare", metavar="GRAPH", help="Measure the distance to another graph or a law.")
@click.option("--null", is_flag=True, help="Compare with random graphs of the same degrees.")
@click.option("--save", type=console.OutputFile(_SUFFIX), help="Keep NAME.census.")
@click.option("--top", type=click.IntRange(1), default=8, help="How many classes to describe.")
@click.option("--by", type=click.Choice(["vertex", "class", "radius"]), help="The rows of --csv.")
@click.option("--seed", type=int, help="The seed of --sample and --null.")
@console.graph_options
@console.output_options(csv=True, plot=True)
def command(
    graph: str,
    radius: int | None,
    colors: str | None,
    sample: int | None,
    compare: str | None,
    null: bool,
    save: Path | None,
    top: int,
    by: str | None,
    seed: int | None,
    reading: console.Reading,
    output: console.Output,
) -> None:
    """Sort the vertices by the isomorphism class of their balls.

    Either GRAPH may be a census that --save wrote, which has its own radius and colours.
    --csv lists each vertex's class, or for a sample each class's share.

    \b
    topo census karate --radius 2 --plot balls.png
    topo census grid:300x300 --radius 3 --sample 1000
    topo census karate --radius 1 --null
    topo census erdos-renyi:10000,3/10000 --radius 2 --compare poisson-tree:3
    """
    if compare is not None and null:
        raise ValueError("choose one of --compare and --null")
    random = runtime.generator(seed)

    def take(spec: str, how: console.Reading, radius: int | None) -> topo.Census:
        if spec.lower().endswith(_SUFFIX):
            return _saved(spec, radius)
        if radius is None:
            raise ValueError("give the radius of the balls, as in --radius 2")
        loaded = console.load_graph(spec, how)
        if sample is None:
            return topo.census(loaded, radius, colors=colors)
        return topo.sampled_census(loaded, radius, sample, colors=colors, rng=random)

    other: Any = None
    if compare is not None and console.is_law(compare, infinite=True):
        other, compare = console.load_law(compare, replace(reading, labels=None)), None
    all_saved = all(spec.lower().endswith(_SUFFIX) for spec in (graph, compare or graph))
    if all_saved and (colors, sample, reading) != (None, None, console.Reading()):
        raise ValueError(
            "--colors, --sample and the reading options do not apply to a saved census"
        )
    census = take(graph, reading, radius)
    if save:
        census.save(save)
        console.notice(f"Wrote {save}")
    if compare is not None:
        other = take(compare, replace(reading, labels=None), census.radius)
    if other is not None or null:
        found = topo.compare_censuses(census, other, rng=random)
        output.emit(
            text=lambda: _comparison_lines(found) if found.law is None else _law_lines(found),
            data=found.to_dict,
            frame=found.to_frame,
            plot=found.plot,
        )
    else:
        output.emit(
            text=lambda: _census_lines(census, top),
            data=lambda: census.to_dict(top),
            frame=lambda: census.to_frame(by or ("vertex" if census.kind == "exact" else "class")),
            plot=lambda: census.plot(top=top),
        )


def _saved(path: str, radius: int | None) -> topo.Census:
    census = topo.Census.load(path)
    console.notice(f"Graph: {path} (saved census), {console.describe(census.graph)}")
    return census if radius is None else census.at_radius(radius)


def _census_lines(census: Any, top: int) -> Iterator[str | console.Table]:
    if census.kind != "exact":
        yield (
            f"Estimated from {len(census.roots):,} of {census.graph.n:,} vertices. Counts are of "
            f"the sample; low and high are a {100 * census.confidence:g}% interval for each share."
        )
    yield (
        f"Classes of balls at radius {census.radius}: {len(census.sizes):,}, "
        f"with {census.singletons:,} of a single vertex ({census.kind})."
    )
    yield ""
    yield rounded_table(census.by_radius())
    if census.sizes:
        yield from ("", "The commonest:", rounded_table(census.commonest(top)))


def _law_lines(found: Any) -> Iterator[str | console.Table]:
    yield (
        f"Total variation distance from {found.law.name} at radius {found.radius}: "
        f"{found.distance:.4g} ({found.kind})."
    )
    yield from (*found.verdict(), "", rounded_table(found.rows, LAW_COLUMNS))
    yield from difference_lines(found)


def _comparison_lines(found: Any) -> Iterator[str | console.Table]:
    other = "" if found.null_distance is None else " from a random graph with the same degrees"
    yield (
        f"Total variation distance{other} at radius {found.radius}: "
        f"{found.distance:.4g} ({found.kind})."
    )
    if found.null_distance is not None:
        yield f"Between two such random graphs: {found.null_distance:.4g}."
    if max(found.singleton_shares) > 0.5:
        yield "Most balls of one side are unique, which by itself makes the distance large."
    yield from ("", rounded_table(found.rows))
