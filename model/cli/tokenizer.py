"""`torrone tokenizer`."""

from pathlib import Path

import click

from dataset_builder.terminal import say
from model.cli.options import quieten_libraries
from model.families.checkpoint import require_extra
from model.training.config import ADDED_TOKENS, NEW_TOKENS


@click.command("tokenizer")
@click.argument("datasets", metavar="DATASET...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", metavar="DIR", type=Path, required=True, help="A new or empty folder.")
@click.option("--extend", metavar="MODEL", help="Keep this model's tokens, and add to them.")
@click.option(
    "--tokens",
    metavar="N",
    type=click.IntRange(1, 500_000),
    help=f"The most to learn.  [default: {NEW_TOKENS:,} in all, or {ADDED_TOKENS:,} more]",
)
def command(datasets: tuple[Path, ...], output: Path, extend: str | None, tokens: int | None) -> None:
    """Learn a tokenizer from the training labels, for `torrone train --tokenizer DIR`."""
    require_extra("model", "torch", "transformers")
    quieten_libraries()
    from model.training.learn_tokenizer import learn_tokenizer

    learn_tokenizer(datasets, output, extend=extend, tokens=tokens, report=say)
