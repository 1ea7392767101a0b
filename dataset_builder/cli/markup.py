"""`torrone markup`."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from dataset_builder.cli.terminal import printable


@click.command("markup")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Print a source FILE as markup. The articles of a set follow one another."""
    from dataset_builder.source import source_markup

    markup = source_markup(file)
    if sys.stdout.isatty():
        markup = "\n".join(map(printable, markup.split("\n")))
    click.echo(markup.encode())
