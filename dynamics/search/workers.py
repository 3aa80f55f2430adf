"""Where the units of work run: on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from dynamics.results.probability import Probability
from dynamics.search import scoring
from dynamics.search.masks import Rows
from dynamics.search.problem import Problem
from dynamics.search.pruning import screen
from dynamics.search.standings import Standings
from topo.runtime import parallel_map, reporting

CONNECT_TIMEOUT = 10  # seconds

Finish = Callable[[int, Standings], None]
Runner = Callable[[Mapping[int, "Unit"], Finish], None]


@dataclass(frozen=True)
class Unit:
    """Everything under some partial graphs. The outcome depends on these fields alone."""

    problem: Problem
    partials: Rows
    done: int
    bar: Probability | None

    def run(self, stop: threading.Event | None = None) -> Standings:
        """Search the unit. Once `stop` is set, the outcome is only a part and must be dropped."""
        problem, given = self.problem, bool(self.problem.stream)
        standings = Standings(problem, self.bar, repeats=given)

        def thin(batch: Rows, done: int) -> Rows:
            return batch[:0] if stop and stop.is_set() else screen(standings, batch, done)

        size = scoring.batch_size(problem)
        for batch in problem.graphs.grow(self.partials, self.done, thin):
            for start in range(0, len(batch), size):
                if stop and stop.is_set():
                    return standings
                piece = batch[start : start + size]
                if given:
                    piece = screen(standings, piece, problem.n, fresh=True)
                scoring.judge(standings, piece)
        return standings


@contextmanager
def runner(scheduler: Any) -> Iterator[Runner]:
    """Yield a function that runs numbered units, and reports their outcomes one at a time."""
    if scheduler is None:
        yield _run_here
    elif hasattr(scheduler, "submit"):
        yield partial(_run_on_cluster, scheduler)
    else:
        with _connect(scheduler) as client:
            yield partial(_run_on_cluster, client)


def _run_here(units: Mapping[int, Unit], finish: Finish) -> None:
    stop, lock = threading.Event(), threading.Lock()

    def run(number: int) -> None:
        try:
            with reporting(None):  # one bar for the search, not one for each graph
                outcome = units[number].run(stop)
            with lock:
                if not stop.is_set():
                    finish(number, outcome)
        except BaseException:
            stop.set()
            raise

    parallel_map(run, units)


def _run_on_cluster(client: Any, units: Mapping[int, Unit], finish: Finish) -> None:
    """Dask itself runs again whatever a lost worker held."""
    from distributed import as_completed

    numbers = dict(zip(client.map(Unit.run, list(units.values()), pure=False), units, strict=True))
    try:
        for future in as_completed(numbers, loop=client.loop):
            finish(numbers[future], future.result())
            del numbers[future]
    finally:
        client.cancel(list(numbers))


def _connect(address: Any) -> Any:
    if not isinstance(address, str) or not address:
        raise ValueError(f"scheduler must be an address or a Dask client, not {address!r}")
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install 'topo-dynamics[dask]'") from None
    try:
        return Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {address}: {error}") from None
