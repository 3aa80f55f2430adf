"""How often the bars of estimates from sampled signals hold an exact answer.

Only estimated values count. No engine has been tuned on the cases that are set aside: whoever tunes
on them must write new ones. `python -m tests.benchmarks.bench_calibration tuned` runs the others.
"""

import sys

import numpy as np

import dynamics
from dynamics.results.probability import ESTIMATED
from tests.benchmarks.harness import header, row
from topo import families as f
from topo import infinite

BUDGET = 0.08  # which buys some 10⁴ to 10⁵ vectors a round, out of 10⁶ to 10⁷ or more

# graph, signal, ties, and rounds or None for the limit
TUNED = [
    (f.erdos_renyi(22, 0.19, rng=1), "binary:7/10", "own", 12),
    (f.erdos_renyi(21, 0.25, rng=4), "binary:11/20", "previous", None),
    (f.random_regular(22, 3, rng=2), "binary:7/10", "one", 10),
    (f.random_regular(20, 5, rng=2), "binary:4/5", "own", None),
    (f.scale_free(22, 2, rng=1), "binary:2/3", "own", 10),
    (f.scale_free(20, 3, rng=3), "binary:3/5", "one", None),
    (f.random_digraph(22, 0.12, rng=2), "binary:7/10", "previous", 10),
    (f.random_digraph(20, 0.25, rng=4), "finite:7,3:4,6", "own", None),
    (f.small_world(22, 4, 0.2, rng=1), "binary:11/20", "own", 12),
    (f.grid(3, 7), "binary:7/10", "own", None),
    (f.torus(4, 5), "finite:7,3:4,6", "own", 8),
    (f.random_tree(24, rng=2), "binary:3/4", "own", 10),
    (f.circular_ladder(20), "binary:2/3", "own", None),
    (f.royal_family(40, 3), "binary:7/10", "own", 8),
    (f.royal_family(24, 3), "linear:0.5", "own", 5),
    (f.cycle(40), "gaussian:2", "own", 12),
    (infinite.line(), "linear:1", "own", 11),
    (infinite.line(), "finite:5,3,2:2,3,5", "own", 12),
    (infinite.ladder(), "binary:7/10", "previous", 11),
    (infinite.regular_tree(3), "binary:3/5", "own", 7),
    (infinite.honeycomb(), "binary:2/3", "one", 6),
    (f.random_tree(40, rng=3), "gaussian:2", "own", 6),
]
SET_ASIDE = [
    (f.erdos_renyi(23, 0.17, rng=31), "binary:13/20", "own", 12),
    (f.erdos_renyi(20, 0.22, rng=32), "binary:5/8", "previous", None),
    (f.random_regular(24, 3, rng=33), "binary:3/5", "zero", 10),
    (f.random_regular(21, 4, rng=34), "binary:3/4", "own", None),
    (f.scale_free(23, 2, rng=35), "binary:7/10", "previous", 10),
    (f.scale_free(20, 2, rng=36), "binary:5/9", "one", None),
    (f.random_digraph(21, 0.16, rng=37), "binary:3/5", "own", 10),
    (f.random_digraph(21, 0.2, rng=38), "finite:3,2:1,4", "own", None),
    (f.small_world(20, 4, 0.3, rng=39), "binary:8/15", "own", 12),
    (f.grid(4, 6), "binary:3/5", "previous", None),
    (f.torus(4, 5), "binary:4/5", "one", 8),
    (f.random_tree(23, rng=40), "binary:7/10", "own", 10),
    (f.circular_ladder(22), "binary:3/4", "previous", None),
    (f.royal_family(36, 4), "binary:2/3", "own", 7),
    (f.royal_family(22, 2), "gaussian:3", "own", 6),
    (infinite.line(), "binary:3/5", "one", 14),
    (infinite.ladder(), "binary:3/5", "own", 12),
    (infinite.ladder(), "gaussian:2.5", "own", 6),
    (infinite.regular_tree(4), "binary:4/7", "previous", 6),
    (infinite.lattice(2), "binary:3/5", "zero", 5),
    (infinite.honeycomb(), "linear:0.7", "own", 5),
    (infinite.line(), "gaussian:1.2", "own", 13),
    (f.path(22), "linear:0.8", "own", 12),
    (f.cycle(31), "gaussian:5", "own", 13),
    (f.random_tree(36, rng=41), "gaussian:2.5", "own", 6),
    (f.balanced_tree(2, 3), "gaussian:4", "own", 7),
]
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
