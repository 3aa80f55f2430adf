"""How an engine hands out its work, so that it can be spread and resumed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from dynamics.jobs.workers import Finish, Job, run_here

T = TypeVar("T")


class Jobs:
    """Runs a query's jobs on this machine's cores, and remembers nothing.

    With a checkpoint or a scheduler, a query gets a subclass. A resumed call then makes the same
    calls of these methods in the same order, and gets the finished outcomes from the file. So
    outcomes are plain data (numbers, text, arrays, and containers and records of those), and they
    are all that the caller may learn from the work.
    """

    def run(
        self,
        batch: Sequence[Job[T]],
        finished: Callable[[int, T], object] = lambda number, outcome: None,
        *,
        one_at_a_time: bool = False,
    ) -> list[T]:
        """Return the outcomes of independent jobs, in their order.

        Args:
            batch: The jobs, which can be pickled.
            finished: Is told of each job's place and outcome, in any order, to show progress.
            one_at_a_time: On this machine, do not run them side by side: each uses all cores.
        """
        outcomes: dict[int, T] = {}

        def finish(number: int, outcome: T) -> None:
            outcomes[number] = outcome
            finished(number, outcome)

        self._run(dict(enumerate(batch)), finish, one_at_a_time)
        return [outcomes[number] for number in range(len(batch))]

    def stage(
        self, compute: Callable[[], T], name: str = "", replays: Callable[[], bool] = lambda: False
    ) -> T:
        """Compute something here. It may run jobs, and its outcome then takes their place.

        A stage with a `name` outlives this version of the code, so the name must say all that sets
        it apart within the call, and its outcome must be data that saved results hold too.

        `replays` is asked afterwards whether the work changed something besides, such as a cache.
        A resumed call must then go through it again, so only the jobs inside are remembered.
        """
        return compute()

    def _run(self, jobs: Mapping[int, Job[Any]], finish: Finish, one_at_a_time: bool) -> None:
        run_here(jobs, finish, one_at_a_time=one_at_a_time)

    def __reduce__(self) -> tuple[Any, ...]:
        return Jobs, ()  # a file and a connection stay with the process that opened them
