"""`torrone build`."""

import os
import sys
from pathlib import Path
from typing import Literal

import click

from dataset_builder.terminal import progress_bar, say

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("build", context_settings={"show_default": True})
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", metavar="DATASET", required=True, type=Path, help="A dataset, or a new folder.")
@click.option("--pdfs", metavar="DIR", type=_FOLDER, help="Where the PDFs are, if not among the inputs.")
@click.option("--workers", metavar="N", type=click.IntRange(1), help="Papers built at once.  [default: all cores]")
@click.option("--dpi", metavar="N", type=int, default=96, help="Resolution of the images.")
@click.option("--timeout", metavar="S", type=click.FloatRange(0, 1e6, min_open=True), default=1800, help="For a paper.")
@click.option("--memory", metavar="MB", type=click.IntRange(1), default=4096, help="For a paper.")
@click.option("--split", metavar="RULE", default="90/5/5", help="Shares of train/validation/test, or one's name.")
@click.option("--metadata", metavar="FILE", type=_FILE, help="Titles, DOIs and licences, as JSON Lines or CSV.")
@click.option("--shard", metavar="I/N", help="Build one part of N. `torrone index` joins the parts.")
@click.option("--backend", type=click.Choice(["local", "ray"]), default="local", help="Where the workers run.")
@click.option("--prune", is_flag=True, help="Remove the dataset's documents that are not among the inputs.")
def command(
    inputs: tuple[Path, ...],
    output: Path,
    pdfs: Path | None,
    workers: int | None,
    dpi: int,
    timeout: float,
    memory: int,
    split: str,
    metadata: Path | None,
    shard: str | None,
    backend: Literal["local", "ray"],
    prune: bool,
) -> None:
    """Build a dataset from sources and the PDFs that print them.

    A source is LaTeX, HTML, JATS XML, Markdown or the OCR of a scan. LaTeX needs no PDF. An INPUT is a folder, a source
    file or an archive of one paper. The same command goes on after an interruption, and builds only what has changed.
    """
    # numpy would start a thread for every core, and building has no use for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from dataset_builder.build import build
    from dataset_builder.cli.summary import print_summary

    try:
        with progress_bar("papers") as progress:
            summary = build(
                inputs,
                output,
                pdfs=pdfs,
                workers=workers,
                dpi=dpi,
                timeout=timeout,
                memory=memory,
                split=split,
                metadata=metadata,
                shard=shard,
                backend=backend,
                prune=prune,
                progress=progress,
            )
    except (OSError, KeyboardInterrupt) as error:
        error.add_note(f"What is finished stays in {output}, and the same command goes on from there.")
        raise
    print_summary(summary)
    if metadata and not summary.metadata_rows:
        say(f"Warning: no row of {metadata} names one of these papers.")
    if shard:
        say(f"When all shards have ended, run: torrone index {output}")
    elif len(summary.unpaired) == summary.papers:
        say("Error: no source has a PDF. If the PDFs lie elsewhere, name their folder with --pdfs.")
        sys.exit(1)
    sys.exit(1 if summary.failed else 0)
