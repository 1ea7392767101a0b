"""Turn papers into scans: each PDF becomes grey 200 dpi JPEG pages with mild noise, beside a copy of its source.

python benchmarks/rasterise.py OUT PAPER.pdf...
"""

import argparse
import shutil
import zlib
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageFilter

DPI = 200


def scanned(page: pdfium.PdfPage, random: np.random.Generator) -> Image.Image:
    """Shifted by up to 1 mm, skewed by up to half a degree, blurred, on grey paper, with sensor noise and dust."""
    image = page.render(scale=DPI / 72, grayscale=True).to_pil()
    shift = tuple(random.integers(-8, 9, 2).tolist())
    image = image.rotate(random.uniform(-0.5, 0.5), Image.Resampling.BICUBIC, translate=shift, fillcolor=255)
    values = 15 + np.asarray(image.filter(ImageFilter.GaussianBlur(0.4)), np.float32) * (230 / 255)
    values += 6 * random.standard_normal(values.shape, np.float32)
    values[random.random(values.shape, np.float32) < 2e-5] = 60
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def rasterise(pdf: Path, target: Path) -> None:
    random = np.random.default_rng(zlib.crc32(pdf.stem.encode()))
    first, *rest = (scanned(page, random) for page in pdfium.PdfDocument(pdf))
    first.save(target, save_all=True, append_images=rest, resolution=DPI, quality=75)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("pdfs", type=Path, nargs="+")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for pdf in arguments.pdfs:
        rasterise(pdf, arguments.out / pdf.name)
        for source in pdf.parent.iterdir():
            if source.stem == pdf.stem and source != pdf and source.is_file():
                shutil.copyfile(source, arguments.out / source.name)


if __name__ == "__main__":
    main()
