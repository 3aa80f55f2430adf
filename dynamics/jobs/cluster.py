"""Jobs on a Dask cluster: check each worker's code, and turn any loss into one message."""

from __future__ import annotations

import logging
import pickle
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from dynamics.jobs.checkpoints import Checkpoint
from dynamics.jobs.source import LOADED_SOURCE
from topo.runtime import task

CONNECT_TIMEOUT = 10  # seconds, as are the others
WAIT_FOR_REPLACEMENTS = 60  # once all the workers are lost
_POLL, _HEAD_COUNT = 0.02, 1.0


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """Yield the caller's own client, or one for this address."""
    if hasattr(scheduler, "submit"):
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler:
        raise ValueError(f"scheduler must be an address or a Dask client, not {scheduler!r}")
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install distributed") from None
    try:
        with task("Connecting to the scheduler"):
            client = Client(scheduler, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    logger = logging.getLogger("distributed.client")
    logger.addFilter(_is_news)
    try:
        with client:
            yield client
    finally:
        logger.removeFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    """Dask logs the loss of a scheduler, which our own message reports."""
    return "reconnect" not in record.getMessage()


def outcomes(
    client: Any, jobs: Mapping[int, Any], checkpoint: Checkpoint
) -> Generator[tuple[int, Any]]:
    """Yield each job's number and outcome as it ends.

    Raises:
        ValueError: The cluster cannot finish. The message says why, and how to resume.
    """
    import cloudpickle
    from distributed import KilledWorker

    waiting: dict[Any, int] = {}
    try:
        parcels = [cloudpickle.dumps(job) for job in jobs.values()]
        with warnings.catch_warnings():
            # Dask advises sending large data to a worker, with which it would then be lost.
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = client.map(_worker_function(LOADED_SOURCE), parcels, pure=False)
        waiting = dict(zip(futures, jobs, strict=True))
        for number, (worker, outcome) in _results(client, waiting):
            if outcome is None:
                raise _Stopped(
                    f"the Dask worker {worker} does not run the same code as this machine. "
                    "Install this very copy of topo and dynamics there, and restart it"
                )
            yield number, pickle.loads(outcome)
    except Exception as error:
        if isinstance(error, _Stopped):
            cause = str(error)
        elif isinstance(error, KilledWorker):
            cause = "Dask lost several workers on one job. They may have run out of memory"
        elif isinstance(error, OSError | CancelledError) or client.status != "running":
            cause = "the Dask scheduler was lost, or it cancelled the work"
        else:
            raise
        call = "search" if checkpoint.call == "search" else "call"
        resume = (
            f"The progress is saved in {checkpoint.path}: run the same {call} again to resume"
            if checkpoint.path
            else f"Run the {call} again, with a checkpoint so that it can resume"
        )
        raise ValueError(f"{cause}. {resume}") from None
    finally:
        if waiting and client.status == "running":
            with suppress(OSError, CancelledError):
                client.cancel(list(waiting))


class _Stopped(Exception):
    """The call must end, for the reason given."""


def _results(client: Any, waiting: dict[Any, int]) -> Iterator[tuple[int, Any]]:
    """Empty `waiting` as its futures end. Dask itself runs again whatever a lost worker held."""
    counted, staffed = 0.0, None  # when the workers were last counted, and when there last were any
    while waiting:
        for future in [future for future in waiting if future.done()]:
            try:
                result = future.result(timeout=CONNECT_TIMEOUT)
            except TimeoutError:  # its worker has been lost since
                break
            staffed = time.monotonic()
            yield waiting.pop(future), result
        if (now := time.monotonic()) > counted + _HEAD_COUNT:
            counted, staffed = now, now if client.nthreads() else staffed
            if waiting and staffed is not None and now > staffed + WAIT_FOR_REPLACEMENTS:
                raise _Stopped("all the Dask workers were lost, and none has come back")
        time.sleep(_POLL)


def _worker_function(source: str) -> Callable[[bytes], tuple[str, bytes | None]]:
    """Return the function that a worker calls on a pickled job.

    It is nested so that Dask sends its code along. It then runs on any worker, even one with
    another release or none, and opens the job only if that worker has our source.
    """

    def job(parcel: bytes) -> tuple[str, bytes | None]:
        import importlib
        import pickle
        import threading

        import cloudpickle
        from distributed import get_worker

        try:
            theirs = importlib.import_module("dynamics.jobs.source")
            same = source == theirs.LOADED_SOURCE == theirs.installed_source()
        except Exception:
            same = False
        outcome = cloudpickle.dumps(pickle.loads(parcel).run(threading.Event())) if same else None
        return get_worker().address, outcome

    return job
