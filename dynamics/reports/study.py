"""The call `report`, which shares out the budget and computes the findings."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import topo
from dynamics.engines.bounds import least_in_reach
from dynamics.engines.herds import PUBLIC_HERDS
from dynamics.engines.whole import MAX_ESTIMATED_AGENTS
from dynamics.model import Model
from dynamics.model.model import Signals
from dynamics.model.signals import Finite, Gaussian, Linear
from dynamics.numerics.rationals import Number
from dynamics.query.budget import DEFAULT_WORK, Budget, as_budget
from dynamics.query.query import as_query
from dynamics.reports.findings import Findings
from dynamics.reports.groups import watched_groups
from dynamics.results.combining import best_of
from dynamics.results.probability import BOUNDED, Probabilities
from dynamics.results.storage import Saved
from dynamics.solver.solution import Solution
from dynamics.studies.theorems import conditions
from topo.errors import whole_number
from topo.runtime import Seed, replacing, task

if TYPE_CHECKING:
    import pandas

DEFAULT_ROUNDS = 6
_LEAST_GAIN = 1e-3  # the share of a bound that shows in three digits
_OTHER_FORMATS = r"\.(pdf|e?ps|png|jpe?g|svg|docx?|odt|pptx|xlsx|csv|tex|md)"

# A report should come back while its reader waits, so each solution gets a share of the budget.
SHARE = 0.05
# Light cones take all that they are given, so their share grows with the network.
CONE_SHARE_PER_AGENT, LEAST_CONE_SHARE, MOST_CONE_SHARE = 2e-5, 0.01, 0.1
# A non-atomic limit can be estimated only on a small graph, and only with more work.
ESTIMATE_SHARE = 0.25


class Report(Findings, Saved):
    """A network's structure and how well it learns. `save` writes the page.

    `limit`, `by_round`, `census`, `groups` and the other attributes are those of `Findings`.
    """

    @cached_property
    def html(self) -> str:
        """The whole page, which needs no other file and no network."""
        from dynamics.reports.page import render

        with task("Drawing the page"):
            return render(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page; or under a name that ends in .json, the data for `dynamics.load`.

        The file is replaced whole or not at all.
        """
        if Path(path).suffix.lower() == ".json":
            return super().save(path)
        check_name(path)
        with replacing(path) as scratch:
            scratch.write_text(self.html, "utf-8", errors="backslashreplace")

    def to_frame(self) -> pandas.DataFrame:
        """Return every agent's Bayesian error in every round, as `Solution.to_frame` does."""
        return self.by_round["bayes"].to_frame()

    def to_dict(self) -> dict[str, Any]:
        """Return the main findings, as `dynamics report --json` writes them."""
        limits = self.limit.errors().columns("error")
        return {
            "version": 1,
            "name": self.name,
            **self.limit.model(),
            "answer": self.judgement.answer,
            "reason": self.judgement.reason,
            "verdict": self.verdict,
            "limit_error": self.limit.mean_error().to_dict(),
            "hypotheses": self.hypotheses.to_dict(),
            "groups": [asdict(group) for group in self.groups],
            "limits": {
                "agent": self.graph.labels,
                **{key: limits[key] for key in ("error", "kind", "low", "high")},
            },
        }

    def _repr_html_(self) -> str:
        from markupsafe import escape

        style = "width:100%;height:40em;border:0"
        return f'<iframe srcdoc="{escape(self.html)}" style="{style}"></iframe>'

    def __repr__(self) -> str:
        return f"<Report on {self.name}: {self.verdict}>"


def report(
    graph: Any,
    signal: Signals,
    *,
    rounds: int | None = None,
    ties: str = "own",
    prior: Number = "1/2",
    tremble: Number = 0,
    radius: int = 1,
    budget: Budget | float | None = None,
    rng: Seed = None,
    name: str = "A network",
    arguments: Sequence[str] = ("GRAPH",),
    signal_arguments: Sequence[str] = (),
) -> Report:
    """Find whether a network learns, and who in it learns badly.

    Rounds 1 and 2 are exact for every agent. Later rounds and the limit are exact as far as the
    budget allows, and otherwise bounded or estimated; the page labels each figure.

    Args:
        graph: A finite graph in any form that `topo.as_graph` takes.
        signal: A `Signal`, its spec, or a mapping by agent, as in `solve`.
        rounds: How many rounds the curves show; 6 by default. The limit is always included.
        ties: The tie rule, as in `solve`.
        prior: P[S = 1].
        tremble: The chance that an action comes out as the opposite of the one intended.
        radius: The radius of the neighbourhoods that are counted and drawn.
        budget: A `Budget`, or a multiple of the default work. A report spends under half.
        rng: The seed of any estimate.
        name: The page's title.
        arguments: What stands for the graph in the commands that the page quotes.
        signal_arguments: The same for the signals, where their spec will not do.

    >>> report(topo.families.path(5), "binary:2/3").verdict
    'In the long run, every agent is wrong with probability 0.243.'
    """
    graph, allowed = topo.as_graph(graph), as_budget(budget)
    rounds = whole_number(DEFAULT_ROUNDS if rounds is None else rounds, "rounds", 1)
    radius = whole_number(radius, "the radius")
    # The quoted commands need a seed that can be written down.
    seed = int(rng.integers(2**31)) if isinstance(rng, np.random.Generator) else rng
    query = as_query(
        graph, signal, rounds=rounds, ties=ties, prior=prior, tremble=tremble, rng=seed
    )
    model = query.model
    multiples = _multiples(allowed, graph.n, model)

    def solved(part: str, rounds: int | None, rule: str) -> Solution:
        share = Budget(DEFAULT_WORK * multiples[part], allowed.memory)
        return Solution.of(
            replace(query, model=replace(model, rule=rule), rounds=rounds, budget=share)
        )

    with task("Report"):
        rules = ["bayes", "majority", *["degroot"] * model.standard]
        by_round = {rule: solved(rule, rounds, rule) for rule in rules}
        limit, states = solved("limit", None, "bayes"), (0, 1) * model.ties_break_symmetry
        groups, narrower = watched_groups(graph), _tightened(limit, by_round["bayes"])
        return Report(
            graph=graph,
            name=str(name),
            hypotheses=conditions(graph, model),
            limit=narrower or limit,
            tightened=narrower is not None,
            by_round=by_round,
            by_state={s: (by_round["bayes"].given(s), limit.given(s)) for s in states},
            pooled=solved("limit", None, "pooled") if model.standard else None,
            component=topo.component_numbers(graph),
            radius=radius,
            groups=groups,
            herds=PUBLIC_HERDS.herds(limit.query) if groups and model.standard else [],
            budget=allowed,
            multiples=multiples,
            seed=None if seed is None else int(seed),
            arguments=tuple(arguments),
            signal_arguments=tuple(signal_arguments) or _signal_arguments(model),
        )


def check_name(path: str | os.PathLike[str]) -> None:
    """Refuse to write the page under a name that promises another format."""
    if re.fullmatch(_OTHER_FORMATS, suffix := Path(path).suffix.lower()):
        raise ValueError(
            f"cannot write {os.fspath(path)}: a report is an HTML page, so end the name in .html"
            + ". For a PDF, print the page from a browser" * (suffix == ".pdf")
        )


def _tightened(limit: Solution, early: Solution) -> Solution | None:
    """Narrow the limit, or return `None` if that gains next to nothing.

    Unless it trembles, an agent ends up as well as any whom it hears of does in any round.
    """
    errors = limit.errors()
    if limit.query.model.tremble or not (errors.kind == BOUNDED).any():
        return None
    attained = least_in_reach(limit.scope.graph, early.errors().log_proved_high)
    if not (attained < errors.log_proved_high - _LEAST_GAIN).any():
        return None
    errors, _ = best_of(errors, Probabilities.bounded(-np.inf, attained))
    return replace(limit, curves=replace(limit.curves, limit_errors=errors))


def _signal_arguments(model: Model) -> tuple[str, ...]:
    """Name the signal as the commands do, if they can."""
    if len(model.signals) == 1 and isinstance(model.signal, Finite | Gaussian | Linear):
        return "--signal", str(model.signal)
    return ()


def _multiples(budget: Budget, n: int, model: Model) -> dict[str, float]:
    """Rounded, so that a command can quote them and get the very same figures."""
    shares = dict.fromkeys(["bayes", "limit", "majority", "degroot"], SHARE)
    if n <= MAX_ESTIMATED_AGENTS and not model.atomic:
        shares["limit"] = ESTIMATE_SHARE
    else:
        shares["bayes"] = min(max(n * CONE_SHARE_PER_AGENT, LEAST_CONE_SHARE), MOST_CONE_SHARE)
    return {part: float(f"{budget.work / DEFAULT_WORK * x:.3g}") for part, x in shares.items()}
