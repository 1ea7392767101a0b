"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

OnProgress = Callable[[int, int], None]
"""Gets the number of things done, and their total."""


def printable(line: str) -> str:
    """Messages quote file names and papers, whose control characters must not reach the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)


def say(line: str) -> None:
    click.echo(printable(line), err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(unit: str) -> Iterator[OnProgress]:
    """A log gets a line for each tenth of a long run instead."""
    if not sys.stderr.isatty():

        def log(done: int, total: int) -> None:
            if total >= 1000 and done and 10 * done // total > 10 * (done - 1) // total:
                say(f"{done:,} of {total:,} {unit}")

        yield log
        return

    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), unit, progress.TimeRemainingColumn())
    # No refresh thread: workers are forked while the bar is shown.
    with progress.Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True) as bar:
        task = bar.add_task(unit, total=None)

        drawn = 0.0

        def draw(done: int, total: int) -> None:
            nonlocal drawn
            if time.monotonic() - drawn > 0.2:
                bar.update(task, completed=done, total=total, refresh=True)
                drawn = time.monotonic()

        yield draw
