"""Apply a function to many jobs, on several cores if asked to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from dataset_builder.processes.backends import run_jobs
from dataset_builder.terminal import OnProgress

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def spread(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    workers: int | None,
    progress: OnProgress | None,
    batch_size: int = 1,
) -> list[_Result]:
    """The results, in the order of the jobs. One worker is this process, and None is one for each core."""
    batches = [(first, jobs[first : first + batch_size]) for first in range(0, len(jobs), batch_size)]
    results: dict[int, _Result] = {}
    for first, batch in _finished(partial(_run, function), batches, workers):
        results.update(enumerate(batch, first))
        if progress:
            progress(len(results), len(jobs))
    return [results[number] for number in range(len(jobs))]


def _finished(function: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int | None) -> Iterator[_Result]:
    if workers == 1 or len(jobs) <= 1:
        yield from map(function, jobs)
    else:
        with run_jobs(function, jobs, workers, "local") as results:
            yield from results


def _run(function: Callable[[_Job], _Result], batch: tuple[int, Sequence[_Job]]) -> tuple[int, list[_Result]]:
    return batch[0], list(map(function, batch[1]))
