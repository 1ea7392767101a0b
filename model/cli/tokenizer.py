"""`torrone tokenizer`."""

from __future__ import annotations

from itertools import islice
from pathlib import Path

import click

from dataset_builder.errors import TorroneError
from dataset_builder.terminal import say
from model.cli.options import quieten_libraries
from model.families.checkpoint import require_extra

_NEW_TOKENS, _ADDED_TOKENS, _LABELS_COUNTED = 50_000, 2_000, 1_000


@click.command("tokenizer")
@click.argument("datasets", metavar="DATASET...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", metavar="DIR", type=Path, required=True, help="A new or empty folder.")
@click.option("--extend", metavar="MODEL", help="Keep this model's tokens, and add to them.")
@click.option(
    "--tokens",
    metavar="N",
    type=click.IntRange(1, 500_000),
    help=f"The most to learn.  [default: {_NEW_TOKENS:,} in all, or {_ADDED_TOKENS:,} more]",
)
def command(datasets: tuple[Path, ...], output: Path, extend: str | None, tokens: int | None) -> None:
    """Learn a tokenizer from the training labels, for `torrone train --tokenizer DIR`."""
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise TorroneError(f"{output}: it exists; choose a new or empty folder")
    require_extra("model", "torch", "transformers")
    quieten_libraries()
    from model.training.sources import training_source
    from model.training.tokenizer import Encoder, extend_tokenizer, labels_of, load_tokenizer, new_tokenizer

    sources = [training_source(path) for path in datasets]
    if not (labels := [label for source in sources for label in islice(labels_of([source]), _LABELS_COUNTED)]):
        raise TorroneError(f"{datasets[0]}: none of its labels can be read")
    base = load_tokenizer(extend) if extend else None
    if base:
        tokenizer = extend_tokenizer(base, labels_of(sources), tokens or _ADDED_TOKENS)
    else:
        tokenizer = new_tokenizer(labels_of(sources), tokens or _NEW_TOKENS)
    tokenizer.save_pretrained(output)
    for name, each in ((extend, base), (output, tokenizer)):
        if each:
            mean = sum(map(len, map(Encoder(each), labels))) / len(labels)
            say(f"{name}: {len(each):,} tokens; a label takes {mean:,.0f} on average")
