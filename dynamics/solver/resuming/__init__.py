"""A checkpoint and a cluster for `solve` and `sequence`.

`questions` says what a checkpoint belongs to, and `journal` keeps the outcomes of the jobs.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from dynamics.jobs.checkpoints import FileName
from dynamics.query.query import Query
from dynamics.solver.resuming.questions import describe, graphs_digest

__all__ = ["describe", "graphs_digest", "long_run"]


@contextmanager
def long_run(
    queries: Sequence[Query],
    problem: Callable[[], dict[str, Any]],
    checkpoint: FileName | None,
    scheduler: Any,
) -> Iterator[Sequence[Query]]:
    """Yield a call's queries, with jobs that use the checkpoint and the scheduler inside the block.

    `problem` describes the call. It is asked only if there is a checkpoint.
    """
    if checkpoint is None and scheduler is None:
        yield queries
        return
    from dynamics.solver.resuming.journal import journal_for

    with journal_for(problem, checkpoint, scheduler) as jobs:
        queries = [replace(query, jobs=jobs) for query in queries]
        # This puts a generator back where the first run found it.
        queries[0].remembered(lambda: None, "start")
        yield queries
