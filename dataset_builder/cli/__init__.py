"""The `torrone` command. A subcommand's module is imported only when it runs."""

import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from dataset_builder.errors import PaperError, TorroneError
from dataset_builder.terminal import say

COMMANDS = {
    "build": ("dataset_builder.cli.build", "Build a dataset from sources and their PDFs."),
    "index": ("dataset_builder.cli.index", "Write the indexes of a dataset that was built in shards."),
    "markup": ("dataset_builder.cli.markup", "Print one source as markup."),
    "report": ("dataset_builder.cli.report", "Write pages to look through a dataset in a browser."),
    "export": ("dataset_builder.cli.export", "Write a dataset in a format that trainers load."),
    "evaluate": ("evaluation.cli", "Score a converter by text, maths and tables."),
    "convert": ("model.cli.convert", "Convert PDFs and page images to markup with a model."),
    "train": ("model.cli.train", "Train or fine-tune a model on datasets."),
    "tokenizer": ("model.cli.tokenizer", "Learn a tokenizer from datasets, or extend a model's."),
    "augment": ("model.cli.augment", "Draw a sheet of the changes that training makes to images."),
    "serve": ("model.cli.serve", "Convert uploads over HTTP."),
}
"""For each subcommand, the module that defines it as `command`, and its line in the help."""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(COMMANDS[cmd_name][0]).command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        # click deals with these, a closed pipe among them.
        except click.ClickException, click.exceptions.Exit, BrokenPipeError:
            raise
        except KeyboardInterrupt as error:
            _stop(f"Interrupted. {_notes(error)}", 130)
        except TorroneError as error:
            _stop(f"Error: {error}", 1 if isinstance(error, PaperError) else 2)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            _stop(f"Error: {place}{error.strerror or error}. {_notes(error)}", 1)
        except Exception as error:
            if os.environ.get("TORRONE_DEBUG"):
                raise
            _stop(f"Error: a fault in Torrone ({type(error).__name__}: {error}). TORRONE_DEBUG=1 shows where.", 1)


def _notes(error: BaseException) -> str:
    return " ".join(getattr(error, "__notes__", ()))


def _stop(message: str, status: int) -> NoReturn:
    say(message.rstrip())
    sys.exit(status)


@click.group("torrone", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="torrone")
def main() -> None:
    """Pair the page images of scientific papers with exactly their markup."""
