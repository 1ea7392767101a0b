"""Run the Tesseract program."""

import os
import shutil
import subprocess
import unicodedata
from collections import Counter
from io import BytesIO

from PIL import Image

from dataset_builder.errors import PaperError
from dataset_builder.scans.hocr import read_hocr
from dataset_builder.scans.reading import OcrLine

DPI = 288
"""Three times the resolution of the layout."""
_SECONDS = 120
_LANGUAGES = {"LATIN": "eng", "CYRILLIC": "rus"}
"""By script. One language stands for each, since a letter with an accent may be misread."""


class Tesseract:
    def __init__(self, text: str, name: str) -> None:
        """Ready to read the scripts of `text`. Raises PaperError if it is not installed. `name` is the PDF's."""
        self._name = name
        scripts: Counter[str] = Counter()
        for character, count in Counter(filter(str.isalpha, text)).items():
            scripts[unicodedata.name(character, "").partition(" ")[0]] += count
        common = [script for script, count in scripts.most_common() if count > 0.2 * scripts.total()]
        if not _LANGUAGES.keys() >= set(common):
            message = f"{name}: the PDF has no usable text layer, and OCR is used only for Latin and Cyrillic scripts"
            raise PaperError("no_text_layer", message)
        if not shutil.which("tesseract"):
            raise self._missing("Tesseract", "tesseract-ocr")
        self._languages = [_LANGUAGES[script] for script in dict.fromkeys((*common, "LATIN"))]
        installed = self._run(["--list-langs"]).decode(errors="replace").split()
        if lacking := [language for language in self._languages if language not in installed]:
            packages = " ".join(f"tesseract-ocr-{language}" for language in lacking)
            raise self._missing(f"Tesseract's data for {', '.join(lacking)}", packages)

    def read(self, grey: Image.Image, *, as_one_block: bool = False) -> tuple[OcrLine, ...]:
        """The lines of an image at DPI. `as_one_block` skips the search for columns and pictures."""
        file = BytesIO()
        grey.save(file, "PPM")
        options = ["--dpi", str(DPI), "--psm", "6" if as_one_block else "3", "-l", "+".join(self._languages)]
        hocr = self._run(
            ["stdin", "stdout", *options, "-c", "tessedit_do_invert=0", "-c", "tessedit_create_hocr=1"], file.getvalue()
        )
        return tuple(line for page in read_hocr(hocr) for line in page.lines)

    def _run(self, arguments: list[str], image: bytes = b"") -> bytes:
        # Its threads only slow down the other workers.
        environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
        try:
            done = subprocess.run(
                ["tesseract", *arguments], input=image, capture_output=True, env=environment, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            raise PaperError("timeout", f"{self._name}: Tesseract took over {_SECONDS} seconds for a page") from error
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0] or f"status {done.returncode}"
            raise PaperError("ocr_failed", f"{self._name}: Tesseract failed: {cause}")
        return done.stdout

    def _missing(self, what: str, packages: str) -> PaperError:
        message = f"{self._name}: the PDF has no usable text layer, and {what} is not installed"
        return PaperError("missing_program", f"{message}. Install it with: sudo apt install {packages}")
