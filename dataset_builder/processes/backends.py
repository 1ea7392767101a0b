"""Spread jobs over this machine's cores or a Ray cluster, through joblib.

joblib's stock back ends do not fit: loky starts a new interpreter for each worker, and the multiprocessing and Ray
ones hold back every result until the last is in.
"""

import gc
import logging
import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, ParallelBackendBase, cpu_count, delayed

from dataset_builder.errors import TorroneError
from dataset_builder.processes.isolation import exit_with_parent

_Task = Callable[[], Any]


class _Futures(ParallelBackendBase):  # type: ignore[misc]
    """A joblib back end over anything that turns a task into a future."""

    supports_retrieve_callback = True

    def __init__(self, start: Callable[[_Task], Future[Any]], in_flight: int) -> None:
        super().__init__(nesting_level=0)
        self._start = start
        self.in_flight = in_flight

    def effective_n_jobs(self, n_jobs: int) -> int:
        # With one job, joblib would run the tasks in this process.
        return max(2, self.in_flight)

    def submit(self, func: _Task, callback: Callable[[Future[Any]], None]) -> Future[Any]:
        future = self._start(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()


@contextmanager
def run_jobs[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None, backend: str
) -> Iterator[Iterator[Result]]:
    """The results as they come in. Leaving the context stops the workers."""
    if workers is not None and workers < 1:
        raise TorroneError(f"workers {workers}: expected at least 1, or None for all cores")
    with {"local": _local, "ray": _ray}[backend](workers, len(jobs)) as futures:
        parallel = Parallel(
            n_jobs=-1, backend=futures, return_as="generator_unordered", batch_size=1, pre_dispatch=futures.in_flight
        )
        results = parallel(delayed(function)(job) for job in jobs)
        try:
            yield results
        except BaseException as error:
            # joblib stops dispatching when it sees an error, and raises it again.
            results.throw(error)


@contextmanager
def _local(workers: int | None, job_count: int) -> Iterator[_Futures]:
    workers = min(workers or cpu_count(), job_count)
    lifeline = os.pipe()
    context = multiprocessing.get_context("fork")
    # Frozen objects are not scanned, so the forks go on sharing their memory.
    gc.freeze()
    pool = ProcessPoolExecutor(workers, context, initializer=exit_with_parent, initargs=lifeline)
    try:
        yield _Futures(pool.submit, 2 * workers)
        pool.shutdown()
    except BrokenExecutor as error:
        raise OSError("a worker was killed from outside") from error
    finally:
        for end in lifeline:
            os.close(end)
        pool.shutdown()
        gc.unfreeze()


def _perform(task: _Task) -> Any:
    return task()


@contextmanager
def _ray(workers: int | None, job_count: int) -> Iterator[_Futures]:
    try:
        import ray
    except ImportError as error:
        raise TorroneError("--backend ray needs the extra: pip install '.[ray]'") from error
    connect = not ray.is_initialized()
    if connect:
        try:
            ray.init(address=os.environ.get("RAY_ADDRESS", "auto"), logging_level=logging.ERROR)
        except ConnectionError as error:
            raise TorroneError("no Ray cluster found: start one with `ray start --head`, or set RAY_ADDRESS") from error
    remote: Any = ray.remote(_perform)
    try:
        in_flight = workers or 2 * max(1, int(ray.cluster_resources().get("CPU", 0)))
        yield _Futures(lambda task: remote.remote(task).future(), min(in_flight, job_count))
    except ray.exceptions.RayError as error:
        raise OSError(f"Ray failed: {str(error).strip().splitlines()[-1]}") from error
    finally:
        if connect:
            ray.shutdown()
