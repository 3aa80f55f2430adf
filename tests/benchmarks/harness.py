"""Timing and Markdown rows for the benchmarks."""

import time
from pathlib import Path

NETWORKS = Path(__file__).parents[3] / "shared" / "networks"


def timed(call, repeats=5, patience=3.0):
    """Return the best time in seconds and the result. Repeats stop after `patience` seconds."""
    times = []
    while len(times) < repeats and sum(times) < patience:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if seconds * scale >= 1:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
