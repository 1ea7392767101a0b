"""The record of finished pages, from which a conversion goes on and its files are written."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from dataset_builder.errors import TorroneError
from model.results import Prediction, Status

_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS pages (doc TEXT, page INTEGER, origin TEXT, prediction BLOB, PRIMARY KEY (doc, page));
    COMMIT;
"""


class Progress:
    """An origin is a hash of all that a page's result depends on: the file, the model and the settings."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, prediction: Prediction, origin: str) -> None:
        row = (prediction.doc, prediction.page, origin, msgspec.json.encode(prediction))
        self._database.execute("REPLACE INTO pages VALUES (?, ?, ?, ?)", row)

    def get(self, doc: str, page: int, origin: str) -> Prediction | None:
        query = "SELECT prediction FROM pages WHERE doc = ? AND page = ? AND origin = ?"
        return next(self._select(query, doc, page, origin), None)

    def is_done(self, doc: str, page: int, origin: str) -> bool:
        """A loop would happen again. A breakdown, such as a lack of memory, need not."""
        found = self.get(doc, page, origin)
        return found is not None and found.status is not Status.FAILED

    def forget_other_origins(self, doc: str, origin: str) -> None:
        self._database.execute("DELETE FROM pages WHERE doc = ? AND origin != ?", (doc, origin))

    def __iter__(self) -> Iterator[Prediction]:
        return self._select("SELECT prediction FROM pages ORDER BY doc, page")

    def _select(self, query: str, *values: object) -> Iterator[Prediction]:
        for (data,) in self._database.execute(query, values):
            yield msgspec.json.decode(data, type=Prediction)


@contextmanager
def open_progress(path: Path) -> Iterator[Progress]:
    """Each page is committed as it is added. The lock keeps a second conversion out of the folder."""
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            database.executescript(_SCHEMA)
            yield Progress(database)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise TorroneError(f"{path.parent}: another conversion is writing to it") from error
        advice = "" if isinstance(error, sqlite3.OperationalError) else "; delete it to start afresh"
        raise TorroneError(f"{path}: {error}{advice}") from error
