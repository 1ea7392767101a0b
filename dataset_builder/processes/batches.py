"""Apply a function to many jobs, on several cores if asked to."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from dataset_builder.processes.backends import run_jobs
from dataset_builder.terminal import OnProgress


def spread[Job, Result](
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    workers: int | None,
    progress: OnProgress | None,
    batch_size: int = 1,
) -> list[Result]:
    """The results, in the order of the jobs. One worker is this process, and None is one for each core."""
    batches = [(first, jobs[first : first + batch_size]) for first in range(0, len(jobs), batch_size)]
    results: dict[int, Result] = {}
    for first, batch in _finished(partial(_run, function), batches, workers):
        results.update(enumerate(batch, first))
        if progress:
            progress(len(results), len(jobs))
    return [results[number] for number in range(len(jobs))]


def _finished[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None
) -> Iterator[Result]:
    if workers == 1 or len(jobs) <= 1:
        yield from map(function, jobs)
    else:
        with run_jobs(function, jobs, workers, "local") as results:
            yield from results


def _run[Job, Result](function: Callable[[Job], Result], batch: tuple[int, Sequence[Job]]) -> tuple[int, list[Result]]:
    return batch[0], list(map(function, batch[1]))
