"""Five models beside their own laws and the others', and the cost of that beside the census."""

from functools import partial

import topo
from tests.benchmarks.harness import duration, header, row, timed
from topo import families, laws

DEGREES = {1: 1, 3: 2}
MODELS = {
    "G(n, 3/n)": (lambda n: families.erdos_renyi(n, 3 / n), laws.poisson_tree(3)),
    "random cubic": (families.random_regular, topo.infinite.regular_tree(3)),
    "configuration": (
        lambda n: families.configuration(n, DEGREES),
        laws.configuration_tree(DEGREES),
    ),
    "binary tree": (lambda n: families.balanced_tree(2, n.bit_length() - 1), laws.canopy_tree(2)),
    "scale-free": (families.scale_free, laws.polya_tree(2)),
}


def main():
    for family, law in MODELS.values():
        topo.compare_censuses(family(1000), law, 2, samples=1000)
    figures = "distance", "true sample", "noise", "nearest other law"
    header("radius 2", "n", *figures, "census", "comparison", "target")
    for name, (family, law) in MODELS.items():
        others = [other for _, other in MODELS.values() if other is not law]
        for n in (10**4, 10**5, 10**6):
            graph = family(n)
            counting, census = timed(partial(topo.census, graph, 2), repeats=2)
            comparing, own = timed(partial(topo.compare_censuses, census, law), repeats=2)
            nearest = min(topo.compare_censuses(census, x, samples=10**5).distance for x in others)
            row(
                name,
                f"{graph.n:,}",
                *(f"{x:.3g}" for x in (own.distance, own.null_distance, own.noise, nearest)),
                duration(counting),
                duration(comparing),
                "≤ census" * (own.kind == "exact" and n == 10**6),
            )


if __name__ == "__main__":
    main()
