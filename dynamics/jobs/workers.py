"""Where jobs run: on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, Protocol, TypeVar

from dynamics.jobs.checkpoints import Checkpoint
from topo.runtime import parallel_map, reporting

T_co = TypeVar("T_co", covariant=True)


class Job(Protocol[T_co]):
    """Work whose outcome depends on its own fields alone."""

    def run(self, stop: threading.Event) -> T_co:
        """Do the work. Once `stop` is set, the outcome may be only a part, and is dropped."""


Finish = Callable[[int, Any], None]
Runner = Callable[[Mapping[int, Job[Any]], Finish], None]


@contextmanager
def runner(scheduler: Any, checkpoint: Checkpoint) -> Iterator[Runner]:
    """Yield a function that runs numbered jobs, and reports their outcomes one at a time."""
    if scheduler is None:
        yield run_here
        return
    from dynamics.jobs import cluster  # which reads all the source

    with cluster.connected(scheduler) as client:

        def run(jobs: Mapping[int, Job[Any]], finish: Finish) -> None:
            with closing(cluster.outcomes(client, jobs, checkpoint)) as outcomes:
                for number, outcome in outcomes:
                    finish(number, outcome)

        yield run


def run_here(jobs: Mapping[int, Job[Any]], finish: Finish, *, one_at_a_time: bool = False) -> None:
    """Run the jobs side by side on this machine's cores, or in turn with all cores for each."""
    stop, lock = threading.Event(), threading.Lock()
    if one_at_a_time:
        for number, job in jobs.items():
            finish(number, job.run(stop))
        return

    def run(number: int) -> None:
        try:
            with reporting(None):  # progress is shown for the batch, not for each job
                outcome = jobs[number].run(stop)
            with lock:
                if not stop.is_set():
                    finish(number, outcome)
        except BaseException:
            stop.set()
            raise

    parallel_map(run, jobs)
