"""Run a function in a child process that is killed if it takes too long or too much memory.

The child is forked, so it imports nothing, and nothing that one paper does to a process can affect the next.
"""

import faulthandler
import os
import pickle
import select
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn, cast

import psutil

from dataset_builder.errors import PaperError
from dataset_builder.files import MEGABYTE

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 10
_SECONDS_BETWEEN_SEARCHES = 1


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float
    megabytes: int

    @property
    def for_programs(self) -> float:
        """A little less time, so that the child can still say which program ran out of it."""
        return self.seconds - min(self.seconds / 10, 2)


DEFAULT_LIMITS = Limits(1800, 4096)


def run_isolated[Result](function: Callable[[], Result], name: str, limits: Limits) -> Result:
    """Raises PaperError for whatever goes wrong, except OSError: a full disk is not the paper's fault."""
    answer_in, answer_out = os.pipe()
    lifeline_in, lifeline_out = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(answer_in)
        exit_with_parent(lifeline_in, lifeline_out)
        _answer(function, name, limits, answer_out)
    os.close(answer_out)
    os.close(lifeline_in)
    try:
        answer = _await_answer(child, answer_in, name, limits)
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        os.close(answer_in)
        os.close(lifeline_out)
    if status == -signal.SIGKILL:
        raise PaperError("out_of_memory", f"{name}: killed by the system, most likely for want of memory")
    if status:
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise PaperError("crashed", f"{name}: the process that read it crashed ({cause})")
    outcome = pickle.loads(answer)
    if isinstance(outcome, Exception):
        raise outcome
    return cast(Result, outcome)


def exit_with_parent(lifeline_in: int, lifeline_out: int) -> None:
    """End this forked process once its parent closes the pipe or dies. Ctrl-C is the parent's to handle."""

    def wait() -> None:
        os.read(lifeline_in, 1)
        os._exit(1)

    os.close(lifeline_out)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _answer(function: Callable[[], object], name: str, limits: Limits, pipe: int) -> NoReturn:
    status = 1
    try:
        faulthandler.disable()
        # An orphan that hangs while it holds the interpreter's lock can be ended only by the kernel.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, limits.seconds + _GRACE_SECONDS)
        with os.fdopen(pipe, "wb") as file:
            pickle.dump(_outcome(function, name), file)
        status = 0
    finally:
        os._exit(status)


def _outcome(function: Callable[[], object], name: str) -> object:
    try:
        return function()
    except PaperError as error:
        return error
    except MemoryError:
        return PaperError("out_of_memory", f"{name}: the system has too little memory for it")
    except RecursionError:
        return PaperError("too_deep", f"{name}: its content is nested too deeply")
    except Exception as error:
        # Parsers raise OSError too, but without an errno.
        if isinstance(error, OSError) and error.errno:
            return error
        return PaperError("internal_error", f"{name}: a fault in Torrone ({type(error).__name__}: {error})")


def _await_answer(child: int, pipe: int, name: str, limits: Limits) -> bytes:
    deadline = time.monotonic() + limits.seconds
    process = psutil.Process(child)
    # A fork starts with its parent's pages, which are not the paper's doing.
    allowed = psutil.Process().memory_info().rss + limits.megabytes * MEGABYTE
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    answer = bytearray()
    programs: list[psutil.Process] = []
    searched = time.monotonic()
    while True:
        if poll.poll(_POLL_SECONDS * 1000):
            if not (chunk := os.read(pipe, MEGABYTE)):
                return bytes(answer)
            answer += chunk
        elif time.monotonic() > deadline:
            raise PaperError("timeout", f"{name}: not finished after {limits.seconds:g} s; raise --timeout")
        elif sum(map(_resident_bytes, [process, *programs])) > allowed:
            raise PaperError("out_of_memory", f"{name}: needs more than {limits.megabytes} MB; raise --memory")
        elif time.monotonic() > searched + _SECONDS_BETWEEN_SEARCHES:
            # TeX, LaTeXML and Tesseract count too. Finding them takes a look at every process of the machine.
            with suppress(psutil.NoSuchProcess):
                programs, searched = process.children(recursive=True), time.monotonic()


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0
