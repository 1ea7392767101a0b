"""`torrone convert`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from dataset_builder.terminal import counted, printable, progress_bar, say
from model.cli.options import model_options, quieten_libraries
from model.settings import Checks, Format, Precision

if TYPE_CHECKING:
    from model.results import Prediction


@click.command("convert", context_settings={"show_default": True})
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", metavar="DIR", type=Path, help="Where to write.  [default: standard output]")
@click.option("-p", "--pages", metavar="RANGES", help="Such as 1-4,7,10-.  [default: all]")
@click.option("--format", "format_", type=click.Choice(get_args(Format)), default="mmd")
@click.option("--split", metavar="NAME", help="Only this split of a dataset.")
@click.option("--recompute", is_flag=True, help="Also convert the pages that DIR already holds.")
@model_options
def command(
    inputs: tuple[Path, ...],
    output: Path | None,
    pages: str | None,
    format_: Format,
    split: str | None,
    recompute: bool,
    model: str,
    batch_size: int | None,
    device: str,
    precision: Precision,
    max_tokens: int | None,
    no_loop_check: bool,
    no_text_check: bool,
) -> None:
    """Convert pages to markup with a model.

    An INPUT is a PDF, an image (PNG, JPEG, TIFF), a folder of those, or a dataset. DIR gets a file for each document,
    and predictions.jsonl with the status of each page. The same command goes on after an interruption.
    """
    quieten_libraries()
    from model.convert import convert
    from model.outputs import as_text

    gap = ""

    def print_document(predictions: Iterator[Prediction]) -> None:
        nonlocal gap
        for text in as_text(predictions, format_):
            shown = "\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text
            click.echo((gap + shown).encode(), nl=False)
            gap = ""
        gap = "" if format_ == "jsonl" else "\n"

    try:
        with progress_bar("pages") as progress:
            summary = convert(
                inputs,
                output,
                model=model,
                format=format_,
                pages=pages,
                split=split,
                batch_size=batch_size,
                device=device,
                precision=precision,
                checks=Checks(max_tokens=max_tokens, loops=not no_loop_check, text_layer=not no_text_check),
                recompute=recompute,
                on_document=None if output else print_document,
                on_failure=lambda message: say(f"Failed: {message}"),
                progress=progress,
            )
    except (OSError, KeyboardInterrupt) as error:
        if output:
            error.add_note(f"What is finished stays in {output}, and the same command goes on from there.")
        raise
    if summary.pages:
        statuses = ", ".join(f"{count:,} {status}" for status, count in summary.pages.most_common())
        earlier = f" ({summary.resumed:,} from an earlier run)" if summary.resumed else ""
        retried = f"; {summary.retried:,} retried after a loop" if summary.retried else ""
        say(f"{counted(summary.pages.total(), 'page')}{earlier}: {statuses}{retried}")
    sys.exit(1 if summary.failures else 0)
