"""A run's folder. Whenever its process dies, what `last` points to is whole."""

import fcntl
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from dataset_builder.errors import TorroneError
from model.training.config import MAY_CHANGE, MAY_MOVE
from model.training.survey import Survey

MODEL = "model"
"""The folder within a checkpoint that `convert` loads."""
_LOCK, _RECORD, _SURVEY = ".torrone-run", "run.json", ".survey"


class Run:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.checkpoints, self.logs, self.cache = root / "checkpoints", root / "logs", root / "cache"
        self.tokenizer, self.left_out = root / "tokenizer", root / "left-out.jsonl"

    @contextmanager
    def lock(self) -> Iterator[None]:
        if (
            self.root.exists()
            and not (self.root / _LOCK).exists()
            and (self.root.is_file() or any(self.root.iterdir()))
        ):
            raise TorroneError(f"{self.root}: it exists and is not a run; choose a new or empty folder")
        self.root.mkdir(parents=True, exist_ok=True)
        with (self.root / _LOCK).open("a+b") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError) as error:
                raise TorroneError(f"{self.root}: another run is writing to it") from error
            yield

    def begin(self, record: dict[str, Any]) -> None:
        """`record` has what decides the weights. Until the first checkpoint, a changed one simply starts afresh."""
        path, record = self.root / _RECORD, json.loads(msgspec.json.encode(record))
        earlier = json.loads(path.read_bytes()) if path.exists() else {}
        if changed := [key for key in record if key not in MAY_CHANGE | MAY_MOVE and record[key] != earlier.get(key)]:
            if self.last():
                differences = ", ".join(f"`{key}`" for key in changed)
                raise TorroneError(
                    f"{self.root}: this run began with other {differences} (see {path}). Go on with the same, or "
                    f"start a new run --from {self.root / 'last'}"
                )
            (self.root / _SURVEY).unlink(missing_ok=True)
            for folder in (self.cache, self.tokenizer, self.logs):
                shutil.rmtree(folder, ignore_errors=True)
        with staged(path) as file:
            file.write_text(json.dumps(record, indent=2) + "\n")

    def surveys(self) -> list[Survey] | None:
        path = self.root / _SURVEY
        return msgspec.msgpack.decode(path.read_bytes(), type=list[Survey]) if path.exists() else None

    def keep_surveys(self, surveys: Sequence[Survey]) -> None:
        with staged(self.left_out) as file:
            file.write_bytes(msgspec.json.Encoder().encode_lines([row for each in surveys for row in each.left_out]))
        with staged(self.root / _SURVEY) as file:
            file.write_bytes(msgspec.msgpack.encode(surveys))

    def checkpoint(self, step: int) -> Path:
        return self.checkpoints / f"checkpoint-{step}"

    def last(self) -> Path | None:
        link = self.root / "last"
        if link.exists() and not link.is_symlink():
            raise TorroneError(f"{link}: it was a link to a checkpoint; copy a run with its links, as `cp -a` does")
        return self.root / link.readlink().parent if link.is_symlink() else None

    def commit(self, step: int, best_step: int | None) -> None:
        """Make a checkpoint that has been written the last one, and delete those that are neither last nor best."""
        kept = {"last": self.checkpoint(step), "best": self.checkpoint(best_step or step)}
        for name, checkpoint in kept.items():
            with staged(self.root / name) as link:
                link.symlink_to((checkpoint / MODEL).relative_to(self.root))
        for checkpoint in set(self.checkpoints.iterdir()) - set(kept.values()):
            shutil.rmtree(checkpoint)

    def publish(self) -> None:
        """Make the run's own folder the best model."""
        # Without its config a folder is no model, so that goes first and comes last.
        (self.root / "config.json").unlink(missing_ok=True)
        for source in sorted((self.root / "best").iterdir(), key=lambda path: path.name == "config.json"):
            with staged(self.root / source.name) as file:
                shutil.copyfile(source, file)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Gives a free name to write to, which then replaces `path` in one step."""
    temporary = path.with_name(f".{path.name}.new")
    if temporary.is_dir() and not temporary.is_symlink():
        shutil.rmtree(temporary)
    temporary.unlink(missing_ok=True)
    yield temporary
    temporary.replace(path)
