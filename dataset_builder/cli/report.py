"""`torrone report`."""

from pathlib import Path

import click

from dataset_builder.terminal import counted, printable, progress_bar, say

_MAX_LISTED = 10


@click.command("report")
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", metavar="DIR", type=Path, help="A new folder or a report.  [default: DATASET/report]")
@click.option("--pdfs", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Where the PDFs are now.")
@click.option("--workers", metavar="N", type=click.IntRange(1), help="Documents at once.  [default: all cores]")
def command(dataset: Path, output: Path | None, pdfs: Path | None, workers: int | None) -> None:
    """Write pages that show a DATASET in a browser: its yield, and every page beside its label. They work offline."""
    from dataset_builder.report.dataset_report import write_report

    with progress_bar("documents") as progress:
        report = write_report(dataset, output, pdfs=pdfs, workers=workers, progress=progress)
    for warning in report.warnings[:_MAX_LISTED]:
        say(f"Warning: {warning}")
    if report.warnings:
        say(f"Pages of {counted(len(report.warnings), 'document')} are shown without their image.")
    click.echo(printable(f"Wrote {counted(report.pages, 'page')}. Open {report.index}"))
