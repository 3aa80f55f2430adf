"""Where the jobs of a search run: on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

from dynamics.search import cluster
from topo.runtime import parallel_map, reporting


class Job(Protocol):
    """Work whose outcome depends on its own fields alone."""

    def run(self, stop: threading.Event) -> Any:
        """Do the work. Once `stop` is set, the outcome may be only a part, and is dropped."""


Finish = Callable[[int, Any], None]
Runner = Callable[[Mapping[int, Job], Finish], None]


@contextmanager
def runner(scheduler: Any, checkpoint: Path | None) -> Iterator[Runner]:
    """Yield a function that runs numbered jobs, and reports their outcomes one at a time."""
    if scheduler is None:
        yield run_here
        return
    with cluster.connected(scheduler) as client:

        def run(jobs: Mapping[int, Job], finish: Finish) -> None:
            with closing(cluster.outcomes(client, jobs, checkpoint)) as outcomes:
                for number, outcome in outcomes:
                    finish(number, outcome)

        yield run


def run_here(jobs: Mapping[int, Job], finish: Finish) -> None:
    stop, lock = threading.Event(), threading.Lock()

    def run(number: int) -> None:
        try:
            with reporting(None):  # progress is shown for the search, not for each graph
                outcome = jobs[number].run(stop)
            with lock:
                if not stop.is_set():
                    finish(number, outcome)
        except BaseException:
            stop.set()
            raise

    parallel_map(run, jobs)
