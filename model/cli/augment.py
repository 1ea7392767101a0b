"""`torrone augment`."""

from pathlib import Path

import click

from dataset_builder.errors import TorroneError
from model.inputs.files import count_pages, read_page
from model.training.augment import draw_sheet

_DPI = 96


@click.command("augment", context_settings={"show_default": True})
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", metavar="SHEET.png", type=Path, required=True, help="The picture to write.")
@click.option("-p", "--page", metavar="N", type=click.IntRange(1), default=1)
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0)
def command(file: Path, output: Path, page: int, seed: int) -> None:
    """Draw a sheet of the changes that training makes to images, on a page of FILE, a PDF or an image."""
    if output.suffix.lower() != ".png" or (output.exists() and output.samefile(file)):
        raise TorroneError(f"{output}: expected a name that ends in .png, other than that of FILE")
    if page > (pages := count_pages(file, str(file))):
        raise TorroneError(f"{file}: it has no page {page:,}; its last is {pages:,}")
    draw_sheet(read_page(file, str(file), page, _DPI).image, seed).save(output)
