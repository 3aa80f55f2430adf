from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import click

import topo
from topo import console, runtime
from topo.cli._comparisons import LAW_COLUMNS, difference_lines, rounded_table
from topo.runtime import takes


@click.command()
@click.argument("family")
@console.family_options
@click.option("--radius", default=3, show_default=True, help="The greatest radius to compare.")
@click.option("--weak", is_flag=True, help="Root at a uniform vertex, and find the best known law.")
@click.option("--law", metavar="LAW", help="The same, against this law.")
@click.option("--samples", type=int, help="How many balls stand for a law without a closed form.")
@click.option("--seed", type=int, help="The seed of a random family, and of draws from a law.")
@console.output_options(csv=True, plot=True)
def command(
    family: str,
    sizes: str,
    root: str,
    undirected: bool,
    radius: int,
    weak: bool,
    law: str | None,
    samples: int | None,
    seed: int | None,
    output: console.Output,
) -> None:
    """Look for the local limit of a FAMILY, such as path, torus or grid:3xn.

    Says from which term each ball is constant, which infinite graph the limit matches, and whether
    the degrees and L appear bounded. Finitely many terms are evidence, not proof.

    With --weak or --law, measures the distance from each graph's balls to a law instead.

    \b
    topo limit torus --sizes 3..12
    topo limit erdos-renyi:n,3/n --sizes 1000,10000,100000 --radius 2 --law poisson-tree:3
    topo limit balanced-tree:2,n --sizes 4..14 --weak --plot canopy.png
    """
    numbers, weak = console.parse_sizes(sizes), weak or law is not None
    if samples is not None and not weak:
        raise ValueError("--samples needs --weak or --law")
    if weak and root != "center":
        raise ValueError("--root does not apply to --weak and --law, which take every root")
    term = console.load_family(family, None if weak else root, undirected)
    if seed is not None and takes(term, 0, rng=None):
        term = partial(term, rng=runtime.generator(seed))
    if not weak:
        _emit_rooted(topo.local_limit(map(term, numbers), radius), family, numbers, output)
        return
    given = None if law is None else console.load_law(law, console.Reading())
    found = topo.weak_limit(map(term, numbers), radius, given, samples=samples, rng=seed)
    output.emit(
        text=lambda: _weak_lines(found),
        data=lambda: {"family": family, **found.to_dict()},
        frame=found.to_frame,
        plot=found.plot,
    )


def _weak_lines(found: topo.WeakLimit) -> Iterator[str | console.Table]:
    yield rounded_table(found.records(), ("n", *LAW_COLUMNS))
    yield from (*difference_lines(found.comparisons[-1]), "", *found.sentences())


def _emit_rooted(
    limit: topo.LocalLimit, family: str, numbers: list[int], output: console.Output
) -> None:
    rows = [{"size": size, **row} for size, row in zip(numbers, limit.records(), strict=True)]
    settling = [
        (r, *((start, numbers[start]) if r <= limit.settled_radius else ("not settled", None)))
        for r, start in enumerate(limit.constant_from)
    ]
    table = console.Table(["radius", "constant from term", "size"], settling)
    output.emit(
        text=lambda: [table, "", *limit.sentences()],
        data=lambda: {"family": family, **limit.to_dict(), "terms": rows},
        frame=lambda: console.to_frame(rows),
        plot=limit.plot,
    )
