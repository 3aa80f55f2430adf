"""How often the bars of estimates from sampled signals hold an exact answer.

The cases come in similar pairs, and a coin sent one of each pair aside before the engine was tuned.
The allowance for ties was added after their first run. Only estimated values count.
`python -m tests.benchmarks.bench_calibration tuned` runs the others.
"""

import random
import sys

import numpy as np

import dynamics
from dynamics.results.probability import ESTIMATED
from tests.benchmarks.harness import header, row
from topo import families as f
from topo import infinite

BUDGET = 0.08  # which buys some 10⁴ to 10⁵ vectors a round, out of 10⁶ to 10⁷ or more

# graph, signal, ties, and rounds or None for the limit
PAIRS = [
    (
        (f.erdos_renyi(22, 0.19, rng=1), "binary:7/10", "own", 12),
        (f.erdos_renyi(22, 0.19, rng=2), "binary:2/3", "own", 12),
    ),
    (
        (f.erdos_renyi(20, 0.3, rng=3), "binary:3/5", "previous", None),
        (f.erdos_renyi(21, 0.25, rng=4), "binary:11/20", "previous", None),
    ),
    (
        (f.random_regular(22, 3, rng=1), "binary:2/3", "zero", 10),
        (f.random_regular(22, 3, rng=2), "binary:7/10", "one", 10),
    ),
    (
        (f.random_regular(20, 4, rng=1), "binary:4/5", "own", None),
        (f.random_regular(20, 5, rng=2), "binary:4/5", "own", None),
    ),
    (
        (f.scale_free(22, 2, rng=1), "binary:2/3", "own", 10),
        (f.scale_free(22, 2, rng=2), "binary:3/5", "previous", 10),
    ),
    (
        (f.scale_free(20, 3, rng=3), "binary:3/5", "one", None),
        (f.scale_free(21, 2, rng=4), "binary:7/10", "zero", None),
    ),
    (
        (f.random_digraph(22, 0.15, rng=1), "binary:2/3", "own", 10),
        (f.random_digraph(22, 0.12, rng=2), "binary:7/10", "previous", 10),
    ),
    (
        (f.random_digraph(20, 0.2, rng=3), "binary:3/5", "own", None),
        (f.random_digraph(20, 0.25, rng=4), "finite:7,3:4,6", "own", None),
    ),
    (
        (f.small_world(22, 4, 0.2, rng=1), "binary:11/20", "own", 12),
        (f.small_world(22, 4, 0.1, rng=2), "binary:3/5", "own", 12),
    ),
    (
        (f.grid(4, 5), "binary:2/3", "own", None),
        (f.grid(3, 7), "binary:7/10", "own", None),
    ),
    (
        (f.torus(4, 5), "finite:7,3:4,6", "own", 8),
        (f.torus(3, 7), "binary:5/6", "previous", 8),
    ),
    (
        (f.random_tree(24, rng=1), "binary:2/3", "previous", 10),
        (f.random_tree(24, rng=2), "binary:3/4", "own", 10),
    ),
    (
        (f.circular_ladder(20), "binary:2/3", "own", None),
        (f.ladder(20), "binary:3/5", "own", None),
    ),
    (
        (f.royal_family(40, 3), "binary:7/10", "own", 8),
        (f.royal_family(30, 5), "binary:3/5", "own", 7),
    ),
    (
        (f.royal_family(20, 2), "gaussian:2", "own", 6),
        (f.royal_family(24, 3), "linear:0.5", "own", 5),
    ),
    (
        (f.cycle(40), "gaussian:2", "own", 12),
        (f.path(30), "gaussian:1.5", "own", 11),
    ),
    (
        (infinite.line(), "linear:1", "own", 11),
        (infinite.line(), "gaussian:3", "own", 12),
    ),
    (
        (infinite.line(), "binary:2/3", "zero", 16),
        (infinite.line(), "finite:5,3,2:2,3,5", "own", 12),
    ),
    (
        (infinite.ladder(), "binary:2/3", "own", 12),
        (infinite.ladder(), "binary:7/10", "previous", 11),
    ),
    (
        (infinite.regular_tree(3), "binary:3/5", "own", 7),
        (infinite.regular_tree(3), "gaussian:3", "own", 6),
    ),
    (
        (infinite.lattice(2), "binary:2/3", "own", 5),
        (infinite.honeycomb(), "binary:2/3", "one", 6),
    ),
    (
        (f.balanced_tree(2, 4), "gaussian:2", "own", 7),
        (f.random_tree(40, rng=3), "gaussian:2", "own", 6),
    ),
]
COIN = random.Random(14)
TUNED, SET_ASIDE = zip(
    *[pair if COIN.random() < 0.5 else pair[::-1] for pair in PAIRS], strict=True
)
KINDS = ("means", "agents", "events")


def exact_answer(graph, signal, ties, rounds):
    """Return the errors by round and agent, and the events by round if they are exact too."""
    curves = dynamics.solve(graph, signal, ties=ties, rounds=rounds, exact=True).curves
    whole = curves.events is not None and not curves.events.kind.any()
    return np.exp(curves.errors.log), np.exp(curves.events.log) if whole else []


def judged(case, errors, events):
    """For each kind of figure, list whether each bar holds, and its relative half-width."""
    graph, signal, ties, rounds = case
    found = dynamics.solve(graph, signal, ties=ties, rounds=rounds, method="sampled", budget=BUDGET)
    scores = {kind: [] for kind in KINDS}
    for t in range(4, rounds + 1) if rounds else [None]:
        k, agents = -1 if t is None else min(t, len(errors)) - 1, found.errors(t)
        pairs = {
            "means": [(found.mean_error(t), errors[k].mean())],
            "agents": [
                (agents.at(u), errors[k, u]) for u in np.flatnonzero(agents.kind == ESTIMATED)
            ],
            "events": zip(
                found.events(t).values(),
                events[k] if len(events) == len(errors) else [],
                strict=False,
            ),
        }
        for kind in KINDS:
            scores[kind] += [
                (p.low <= truth <= p.high, (p.high - p.low) / 2 / max(p.value, 1e-300))
                for p, truth in pairs[kind]
                if p.kind == "estimated"
            ]
    return scores


def summary(scores):
    if not scores:
        return ""
    held, widths = np.transpose(scores)
    return f"{held.sum():.0f}/{len(held)} = {held.mean():.1%}, ±{np.median(widths):.1%}"


def calibrate(cases, answers):
    header("Graph", "Signal", "Ties", "Round", *(f"{kind}: covered, median bar" for kind in KINDS))
    pooled = {kind: [] for kind in KINDS}
    for case, answer in zip(cases, answers, strict=True):
        scores = judged(case, *answer)
        row(*case[:3], case[3] or "limit", *(summary(scores[kind]) for kind in KINDS))
        for kind in KINDS:
            pooled[kind] += scores[kind]
    row("all (targets: 93%, ±5%)", "", "", "", *(summary(pooled[kind]) for kind in KINDS))


if __name__ == "__main__":
    chosen = TUNED if sys.argv[1:] == ["tuned"] else SET_ASIDE
    calibrate(chosen, (exact_answer(*case) for case in chosen))
