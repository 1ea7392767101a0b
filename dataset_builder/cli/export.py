"""`torrone export`."""

from pathlib import Path

import click

from dataset_builder.dataset import Dataset
from dataset_builder.export import FORMATS, Filters, export
from dataset_builder.store.records import SPLITS
from dataset_builder.terminal import counted, printable, progress_bar

_SHARE = click.FloatRange(0, 1)


@click.command("export")
@click.argument("dataset", type=click.Path(exists=True, path_type=Path))
@click.option("--format", "format_", required=True, type=click.Choice(FORMATS))
@click.option("-o", "--output", metavar="DIR", required=True, type=Path, help="A new or empty folder.")
@click.option("--split", "splits", multiple=True, type=click.Choice(SPLITS), help="Only this split.")
@click.option("--licence", "--license", "licences", metavar="NAME", multiple=True, help="Only this one, such as CC-BY.")
@click.option("--source-kind", "source_kinds", metavar="KIND", multiple=True, help="Only this one, such as jats.")
@click.option("--no-ocr-labels", is_flag=True, help="Leave out the scans whose labels are OCR text.")
@click.option("--min-score", metavar="SHARE", type=_SHARE, default=0.0, help="Least agreement of label and page.")
@click.option("--max-from-pdf", metavar="SHARE", type=_SHARE, default=1.0, help="Most text taken from the PDF.")
@click.option("--pdfs", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Where the PDFs are now.")
def command(
    dataset: Path,
    format_: str,
    output: Path,
    splits: tuple[str, ...],
    licences: tuple[str, ...],
    source_kinds: tuple[str, ...],
    no_ocr_labels: bool,
    min_score: float,
    max_from_pdf: float,
    pdfs: Path | None,
) -> None:
    """Write the pairs of a DATASET for a trainer or another tool. --split, --licence and --source-kind can repeat."""
    filters = Filters(
        splits=splits,
        licences=licences,
        source_kinds=source_kinds,
        ocr_labels=not no_ocr_labels,
        min_score=min_score,
        max_from_pdf=max_from_pdf,
    )
    with progress_bar("pairs") as progress:
        count = export(Dataset(dataset, pdfs=pdfs), format_, output, filters, progress)
    click.echo(printable(f"Wrote {counted(count, 'pair')} to {output}"))
