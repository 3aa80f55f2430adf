"""Herds: the proved intervals beside an independent calculation, and the royal family at size."""

import time

import dynamics
import topo
from tests.benchmarks.harness import duration, header, row
from tests.dynamics.test_herds import PROVED_LIMITS


def timed(graph, signal):
    start = time.perf_counter()
    proved = dynamics.solve(graph, signal).error().proved
    return proved, time.perf_counter() - start


def main():
    timed(topo.families.path(3), "gaussian:2")  # loads the kernels
    header("Proved limits, by default", "Measured", "Target")
    for signal, limits in PROVED_LIMITS.items():
        for name, (low, high) in limits.items():
            proved, seconds = timed(topo.from_graph6(name), signal)
            assert proved.low <= high and low <= proved.high
            width = (proved.high - proved.low) / (high - low)
            measured = (
                f"{proved.text(8)}, {width:.2f} of the reference's width, {duration(seconds)}"
            )
            row(f"{name}, {signal}", measured, "1, in a minute")
    for n, signal, floor in [
        (1000, "linear:0.5", 0.375**5),
        (1000, "binary:9/10", 1e-5),
        (100_000, "binary:9/10", 1e-5),
    ]:
        proved, seconds = timed(topo.families.royal_family(n), signal)
        assert proved.low >= floor * (1 - 1e-9)
        row(
            f"royal family of {n:,}, {signal}",
            f"{proved.text()}, {duration(seconds)}",
            f"{floor:g}",
        )


if __name__ == "__main__":
    main()
