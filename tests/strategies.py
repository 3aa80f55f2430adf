"""Random graphs and signals for the property tests."""

from itertools import combinations, permutations

from hypothesis import strategies as st

import dynamics
import topo

tie_rules = st.sampled_from(["own", "previous", "zero", "one"])


@st.composite
def graphs(draw, min_n=1, max_n=7, directed=None, connected=False):
    """Graphs and digraphs on 0..n-1; `connected` means strongly connected."""
    n = draw(st.integers(min_n, max_n))
    directed = draw(st.booleans()) if directed is None else directed
    random = draw(st.randoms(use_true_random=True))
    density = random.choice([0.1, 0.25, 0.4, 0.7])
    pairs = (permutations if directed else combinations)(range(n), 2)
    edges = {pair for pair in pairs if random.random() < density}
    if connected and n > 1:
        order = random.sample(range(n), n)
        if directed:
            edges |= {(order[k - 1], order[k]) for k in range(n)}
        else:
            edges |= {tuple(sorted((order[k], random.choice(order[:k])))) for k in range(1, n)}
    tails, heads = [u for u, _ in edges], [w for _, w in edges]
    return topo.Graph.from_edges(n, tails, heads, mutual=not directed)


@st.composite
def finite_signals(draw, max_values=3):
    """Small weights, half of the time symmetric, so that exact ties are common."""
    size = draw(st.integers(2, max_values))
    weights = st.lists(st.integers(1, 6), min_size=size, max_size=size)
    mu0 = draw(weights)
    mu1 = mu0[::-1] if draw(st.booleans()) else draw(weights)
    if all(a * sum(mu1) == b * sum(mu0) for a, b in zip(mu0, mu1, strict=True)):
        mu1[0] += 1
    return dynamics.Finite(mu0, mu1)


@st.composite
def wider_models(draw, graph):
    """The arguments of a model with finite signals, chosen so that ties are common."""
    signals = st.sampled_from(
        ["binary:2/3", "binary:2/3", "binary:4/5", "finite:7,3:4,6", "finite:2,1,1:1,1,2", None]
    )
    each = st.fixed_dictionaries(dict.fromkeys(graph.labels, signals))
    return {
        "signal": draw(signals.filter(bool) | each),
        "ties": draw(tie_rules | st.just("random")),
        "prior": draw(st.sampled_from(["1/2", "1/2", "1/3", "4/5", "3/10"])),
        "tremble": draw(st.sampled_from([0, 0, "1/10", "1/4"])),
    }
