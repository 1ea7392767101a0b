"""Learn a tokenizer from datasets, into a folder that `train` takes."""

from collections.abc import Callable
from itertools import islice
from os import PathLike
from pathlib import Path

from dataset_builder.errors import TorroneError
from dataset_builder.files import Paths, as_paths
from model.training.config import ADDED_TOKENS, NEW_TOKENS
from model.training.sources import training_source
from model.training.tokenizer import Encoder, extend_tokenizer, labels_of, load_tokenizer, new_tokenizer

_LABELS_COUNTED = 1_000


def learn_tokenizer(
    datasets: Paths,
    output: str | PathLike[str],
    *,
    extend: str | PathLike[str] | None = None,
    tokens: int | None = None,
    report: Callable[[str], None] = lambda line: None,
) -> None:
    """`extend` is a model whose tokens are kept, and `tokens` the most to learn. `report` gets lines for the user."""
    folder = Path(output)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise TorroneError(f"{folder}: it exists; choose a new or empty folder")
    sources = list(map(training_source, as_paths(datasets)))
    if not (labels := [label for source in sources for label in islice(labels_of([source]), _LABELS_COUNTED)]):
        raise TorroneError(f"{', '.join(source.name for source in sources)}: none of its labels can be read")
    base = load_tokenizer(extend) if extend else None
    if base:
        tokenizer = extend_tokenizer(base, labels_of(sources), tokens or ADDED_TOKENS)
    else:
        tokenizer = new_tokenizer(labels_of(sources), tokens or NEW_TOKENS)
    tokenizer.save_pretrained(folder)
    for name, each in ((extend, base), (folder, tokenizer)):
        if each:
            mean = sum(map(len, map(Encoder(each), labels))) / len(labels)
            report(f"{name}: {len(each):,} tokens; a label takes {mean:,.0f} on average")
