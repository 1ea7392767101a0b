"""Write a dataset's pairs in the formats that trainers and other tools load."""

import shutil
import tempfile
from importlib import import_module
from os import PathLike
from pathlib import Path

from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError, check_choice
from dataset_builder.export.selection import Filters, Selection, licence_name
from dataset_builder.terminal import OnProgress

__all__ = ["FORMATS", "Filters", "export"]

FORMATS = ("parquet", "webdataset", "chat", "nougat", "coco", "benchmark")
"""Each is a module here, whose `write(selection, folder)` is imported on first use."""


def export(
    dataset: Dataset | str | PathLike[str],
    format: str,
    output: str | PathLike[str],
    filters: Filters | None = None,
    progress: OnProgress | None = None,
) -> int:
    """Write the pairs that pass the filters into a new or empty folder, and return their number.

    The files appear only when all are complete. `progress` gets the number of pairs read, and their total.
    """
    check_choice("format", format, FORMATS)
    dataset = dataset if isinstance(dataset, Dataset) else Dataset(dataset)
    try:
        write = import_module(f"{__name__}.{format}").write
    except ModuleNotFoundError as error:
        raise TorroneError(f"the format {format} needs {error.name}: pip install '.[export]'") from error
    target = Path(output).resolve()
    if target.is_file() or (target.is_dir() and any(target.iterdir())):
        raise TorroneError(f"{output}: it exists and is not empty; choose a new folder")
    selection = Selection(dataset, filters or Filters(), progress)
    target.mkdir(parents=True, exist_ok=True)
    staged = Path(tempfile.mkdtemp(prefix=".partial-", dir=target))
    try:
        write(selection, staged)
        if not selection.count:
            built = [document for document in dataset.documents() if document.kept]
            licences = ", ".join(sorted({licence_name(document.licence)[:40] for document in built})[:10])
            hint = f"; its licences are {licences}" if filters and filters.licences and licences else ""
            raise TorroneError(f"{dataset.root}: none of its {len(dataset):,} pairs passes the filters{hint}")
        for child in sorted(staged.iterdir()):
            child.rename(target / child.name)
    finally:
        shutil.rmtree(staged)
    return selection.count
