"""What the tests of building, storing and exporting share."""

import json
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

from benchmarks.synthetic import SyntheticPaper

EXAMPLE = Path(__file__).parents[1] / "examples" / "paper"
TORRONE = (sys.executable, "-m", "dataset_builder.cli")

paper = SyntheticPaper.generate


def save_papers(folder: Path, *names: str) -> Path:
    for name in names:
        paper(name).save(folder, name)
    return folder


def write_files(folder: Path, files: Mapping[str, bytes]) -> Path:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def tar(members: Mapping[str, bytes]) -> bytes:
    with tarfile.open(fileobj=(packed := BytesIO()), mode="w:gz") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, BytesIO(data))
    return packed.getvalue()


def zipped(members: Mapping[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    with zipfile.ZipFile(packed := BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def documents(dataset: Path) -> dict[str, dict[str, Any]]:
    return {row["doc"]: row for row in rows(dataset / "documents.jsonl")}


def outcomes(dataset: Path) -> dict[str, str]:
    """For each input, `built` or the reason why not."""
    return {doc: row["reason"] or row["status"] for doc, row in documents(dataset).items()}


def contents(folder: Path) -> dict[str, bytes | None]:
    """Every file and folder below it."""
    return {str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def torrone(*arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    result = subprocess.run([*TORRONE, *map(str, arguments)], capture_output=True, text=True, check=False, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result
