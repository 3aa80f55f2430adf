"""Pick what each section of the page shows, and fill in the template."""

import re
from collections import Counter
from importlib.metadata import version
from typing import Any

import jinja2
import numpy as np

import topo
from dynamics.reports import agents, figures, groups, wording
from dynamics.reports.commands import commands
from dynamics.reports.findings import Findings
from dynamics.results.names import names
from dynamics.results.words import model_phrases, sentence
from topo.errors import plural

LISTED_ROUNDS = 20
LISTED_LENGTHS = 15  # at each end of the histogram
LISTED_EDGES = 8
LISTED_CLASSES = 6


def render(report: Findings) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dynamics.reports", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number="{:,}".format,
        counted=plural,
        percent=wording.percent,
        in_words=lambda p: _unbroken(wording.in_words(p)),
        unbroken=_unbroken,
        names=names,
    )
    bayes = report.by_round["bayes"]
    last, ranked = bayes.rounds_computed, agents.ranked_round(bayes)
    at_large, islands = agents.listings(report, ranked)
    return environment.get_template("report.html").render(
        report=report,
        graph=report.graph,
        numbered=report.graph.labels == tuple(range(report.graph.n)),
        holds=report.hypotheses,
        bayes=bayes,
        limit=report.limit,
        last=last,
        rounds=sorted({*range(1, min(last, LISTED_ROUNDS)), last}),
        largest_error=report.limit.errors()[report.component == 0].mean(),
        structure=_structure(report),
        classes=_classes(report.census),
        ranked=ranked,
        herd=max(report.herds, key=lambda x: (len(x.agents), x.chance.log_low), default=None),
        agents=at_large,
        islands=islands,
        model=bayes.query.model,
        setting=sentence(model_phrases(bayes.query.model)),
        curves=figures.curves(report.by_round),
        network=figures.network(report.graph, bayes, ranked),
        commands=commands(report, ranked),
        rule_names=figures.RULE_NAMES,
        group_ratio=groups.LEAST_RATIO,
        digits=wording.DIGITS,
        version=version("topo-dynamics"),
    )


def _unbroken(text: str) -> str:
    """A line may break after the hyphen of 1.8e-10, but not after a minus sign."""
    return re.sub(r"(?<=\de)-", "\N{MINUS SIGN}", text)


def _structure(report: Findings) -> dict[str, Any]:
    graph, component = report.graph, report.component
    sizes, largest = np.bincount(component).tolist(), topo.largest_component(graph)
    histogram = topo.return_lengths(largest).histogram()
    lengths, locality = list(histogram), int(max(histogram, default=0))
    longest = []
    if locality > 1:
        edges = topo.breaking_edges(largest, locality - 1).to_frame(limit=LISTED_EDGES)
        longest = edges.way_back.tolist()
    stranded = np.flatnonzero(component[graph.tails] != component[graph.indices])
    shown = stranded[:3]
    ends = graph.labels_at(graph.tails[shown]), graph.labels_at(graph.indices[shown])
    return {
        "sizes": sizes,
        "size_counts": list(Counter(sizes).items()),
        "blind": int(np.count_nonzero(graph.degrees == 0)),
        "locality": locality,
        "histogram": histogram,
        "lengths": sorted({*lengths[:LISTED_LENGTHS], *lengths[-LISTED_LENGTHS:]}),
        "longest": longest,
        "stranded": len(stranded),
        "stranded_examples": list(zip(*ends, strict=True)),
    }


def _classes(census: topo.Census) -> list[dict[str, Any]]:
    balls = [census.representative(k) for k in range(min(LISTED_CLASSES, len(census.sizes)))]
    return [
        {"ball": ball, "size": size, "picture": figures.ball(ball)}
        for ball, size in zip(balls, census.sizes, strict=False)
    ]
