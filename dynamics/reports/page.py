"""Pick what each section of the page shows, and fill in the template."""

import re
import shlex
from collections import Counter
from importlib.metadata import version
from typing import Any

import jinja2
import numpy as np

import topo
from dynamics.query.budget import DEFAULT_MEMORY, GIB
from dynamics.reports import figures, groups, wording
from dynamics.reports.study import Report

LISTED_AGENTS = 100  # at each end of the ranking
LISTED_BLIND = 5  # agents who observe nobody, and would fill the worse end
LISTED_ROUNDS = 20
LISTED_LENGTHS = 15  # at each end of the histogram
LISTED_EDGES = 8
LISTED_CLASSES = 6


def render(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dynamics.reports", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number="{:,}".format,
        counted=wording.counted,
        percent=wording.percent,
        in_words=lambda p: _unbroken(wording.in_words(p)),
        unbroken=_unbroken,
    )
    bayes = report.by_round["bayes"]
    last = bayes.rounds_computed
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
        agents=_agents(report),
        curves=figures.curves(report.by_round),
        network=figures.network(report.graph, bayes),
        commands=_commands(report),
        rule_names=figures.RULE_NAMES,
        group_ratio=groups.LEAST_RATIO,
        digits=wording.DIGITS,
        version=version("topo-dynamics"),
    )


def _unbroken(text: str) -> str:
    """A line may break after the hyphen of 1.8e-10, but not after a minus sign."""
    return re.sub(r"(?<=\de)-", "\N{MINUS SIGN}", text)


def _structure(report: Report) -> dict[str, Any]:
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


def _agents(report: Report) -> dict[str, Any]:
    """The worst have the highest lower bounds, and the best the lowest upper bounds."""
    graph, bayes = report.graph, report.by_round["bayes"]
    last = bayes.rounds_computed
    times = sorted({min(t, last) for t in (2, 3, last)})
    errors = [bayes.errors(t) for t in times]
    ranked = last if bayes.exact_share(last) == 1 else min(3, last)  # loose bounds rank poorly
    # Rounded, so that equal errors from different engines fall through to the other rounds.
    low, high = bayes.errors(ranked).log_low.round(9), bayes.errors(ranked).log_high.round(9)
    others = [column.log_high.round(9) for column in errors]
    observers = np.bincount(graph.indices, minlength=graph.n)
    worst = np.lexsort([-key for key in (observers, *others, high, low)])
    left_out = (
        worst[graph.degrees[worst] == 0][LISTED_BLIND:] if graph.n > 2 * LISTED_AGENTS else []
    )
    worst, best = (
        worst[~np.isin(worst, left_out)][:LISTED_AGENTS],
        np.lexsort([*others, low, high]),
    )
    best = best[~np.isin(best, left_out)]
    shown = np.concatenate([worst, best[~np.isin(best, worst)][:LISTED_AGENTS][::-1]])
    rows = [
        {
            "label": label,
            "observes": int(graph.degrees[vertex]),
            "observers": int(observers[vertex]),
            "errors": [column.at(vertex) for column in errors],
        }
        for vertex, label in zip(shown.tolist(), graph.labels_at(shown), strict=True)
    ]
    return {
        "times": times,
        "rows": rows,
        "ranked": ranked,
        "worst": len(worst),
        "left_out": len(left_out),
    }


def _commands(report: Report) -> dict[str, str]:
    """The command that gives each section's figures again."""
    bayes, arguments = report.by_round["bayes"], report.arguments
    model = ["--signal", str(bayes.signal), "--ties", bayes.ties]
    if report.budget.memory != DEFAULT_MEMORY:
        model += ["--memory", f"{report.budget.memory / GIB:g}"]
    if report.seed is not None:
        model += ["--seed", str(report.seed)]
    rounds = ["--rounds", str(bayes.rounds)]

    def learn(part: str, *options: str) -> list[str]:
        budget = ["--budget", f"{report.multiples[part]:g}"]
        return ["dynamics", "learn", *arguments, *model, *budget, *options]

    commands = {
        "limit": learn("limit"),
        "bayes": learn("bayes", *rounds),
        "majority": learn("majority", *rounds, "--rule", "majority"),
        "degroot": learn("degroot", *rounds, "--rule", "degroot"),
        "agents": learn("bayes", *rounds, "--csv"),
        "info": ["topo", "info", *arguments],
        "locality": ["topo", "locality", *arguments],
        "groups": ["dynamics", "report", *arguments, *model],
        "census": ["topo", "census", *arguments, "--radius", str(report.census.radius)],
    }
    return {name: shlex.join(words) for name, words in commands.items()}
