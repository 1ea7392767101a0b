"""`torrone markup`."""

import sys
from pathlib import Path

import click

from dataset_builder.terminal import printable


@click.command("markup")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--timeout", metavar="S", type=click.FloatRange(0, 1e6, min_open=True), default=1800, help="For LaTeX.")
def command(file: Path, timeout: float) -> None:
    """Print a source FILE, or the folder of a LaTeX project, as markup. The articles of a set follow one another."""
    from dataset_builder.source import source_markup

    markup = source_markup(file, timeout=timeout)
    if sys.stdout.isatty():
        markup = "\n".join(map(printable, markup.split("\n")))
    click.echo(markup.encode())
