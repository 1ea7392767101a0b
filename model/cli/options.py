"""The options that `convert` and `serve` share."""

import os
import sys
from collections.abc import Callable
from typing import get_args

import click

from model.settings import DEFAULT_MODEL, Precision


def model_options[Command: Callable[..., None]](command: Command) -> Command:
    count = click.IntRange(1)
    options = (
        click.option("-m", "--model", metavar="MODEL", default=DEFAULT_MODEL, help="A hub name or a folder."),
        click.option("-b", "--batch-size", metavar="N", type=count, help="Pages at once.  [default: by model]"),
        click.option("--device", metavar="NAME", default="auto", help="cpu, cuda, cuda:N or mps."),
        click.option("--precision", type=click.Choice(get_args(Precision)), default="auto"),
        click.option("--max-tokens", metavar="N", type=count, help="For a page.  [default: the model's limit]"),
        click.option("--no-loop-check", is_flag=True, help="Let a page repeat itself up to the length limit."),
        click.option("--no-text-check", is_flag=True, help="Do not fail a page that differs from the text layer."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def quieten_libraries() -> None:
    """To be called before they are imported. A terminal still sees a download's progress."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
