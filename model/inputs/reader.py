"""Read untrusted files in a child process, so that one which hangs or crashes its parser fails alone."""

import signal
from collections.abc import Callable
from pathlib import Path
from typing import Self

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from dataset_builder.errors import PaperError
from model.inputs.files import Scan, count_pages, read_page


class PageReader:
    def __init__(self, seconds: float = 120) -> None:
        self._seconds = seconds
        self._child: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end_child()

    def count(self, path: Path, name: str) -> int:
        return self.call(name, count_pages, path.absolute(), name)

    def read(self, path: Path, name: str, page: int, dpi: int) -> Scan:
        return self.call(name, read_page, path.absolute(), name, page, dpi)

    def call[Result](self, name: str, function: Callable[..., Result], *arguments: object) -> Result:
        """Run a function that reads the file of this name."""
        # loky starts a fresh interpreter, which inherits neither the model nor its threads. Ctrl-C is for the parent.
        self._child = self._child or ProcessPoolExecutor(
            1, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
        )
        try:
            result: Result = self._child.submit(function, *arguments).result(self._seconds)
        except TimeoutError as error:
            self._end_child()
            raise PaperError("timeout", f"{name}: reading it took over {self._seconds:g} seconds") from error
        except (BrokenProcessPool, MemoryError) as error:
            self._end_child()
            raise PaperError("crashed", f"{name}: it crashed the reader, or used up its memory") from error
        return result

    def _end_child(self) -> None:
        if self._child:
            self._child.shutdown(kill_workers=True)
            self._child = None
