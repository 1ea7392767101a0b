"""Set small PDFs line by line, so that each test knows by construction what its pages print."""

import random
import textwrap
from itertools import accumulate

from dataset_builder.document import Document
from dataset_builder.markup.parser import parse
from dataset_builder.pipeline import build_pages

FONTS = {
    "R": "Times-Roman/Encoding/WinAnsiEncoding",
    "B": "Times-Bold/Encoding/WinAnsiEncoding",
    "I": "Times-Italic/Encoding/WinAnsiEncoding",
    "H": "Helvetica/Encoding/WinAnsiEncoding",
    "C": "Courier/Encoding/WinAnsiEncoding",
}
_WORDS = [
    "alder",
    "basin",
    "cloud",
    "delta",
    "ember",
    "fjord",
    "glade",
    "heath",
    "inlet",
    "jetty",
    "knoll",
    "lagoon",
    "marsh",
    "nettle",
    "oxbow",
    "pebble",
    "quarry",
    "ridge",
    "shoal",
    "thicket",
    "upland",
    "valley",
    "willow",
    "yarrow",
    "current",
    "sediment",
    "channel",
    "meadow",
    "boulder",
    "estuary",
    "lichen",
    "summit",
]


def prose(seed, words=60):
    rng = random.Random(seed)
    return " ".join(rng.choices(_WORDS, k=words)).capitalize() + "."


def spaces(text):
    """In a run's text, `~` is a space at which no line breaks."""
    return text.replace("~", " ")


class Page:
    """Positions are in points from the top left corner of a letter page."""

    def __init__(self, extra=""):
        self.operators, self.extra, self.y = [], extra, 90

    def put(self, x, y, *runs, size=10, turned=False):
        """Each run is a text, or (font, text), or (font, text, rise) for a script."""
        shown = ""
        for run in runs:
            font, text, rise = (*run, 0)[:3] if isinstance(run, tuple) else ("R", run, 0)
            shown += f"/{font} {size * (0.7 if rise else 1)} Tf {rise} Ts <{spaces(text).encode('cp1252').hex()}> Tj "
        self.operators.append(f"BT {'0 1 -1 0' if turned else '1 0 0 1'} {x} {792 - y} Tm {shown}0 Ts ET")
        return self

    def line(self, *runs, x=72, size=10):
        self.put(x, self.y, *runs, size=size)
        self.y += 1.2 * size
        return self

    def skip(self, points=10):
        self.y += points
        return self

    def paragraph(self, text, x=72, width=100, hang=0):
        for index, line in enumerate(textwrap.wrap(text, width, break_on_hyphens=False)):
            self.line(line, x=x + (hang if index else 0))
        return self.skip()

    def row(self, *cells):
        for column, cell in enumerate(cells):
            self.put(100 + 110 * column, self.y, cell) if cell else None
        return self.skip(16)

    def rule(self):
        return self.draw(f"95 {792 - self.y + 10} 330 0.75 re f").skip(4)

    def picture(self, height=120):
        """A hatched drawing from x = 150 to 450."""
        top = 792 - self.y
        hatching = " ".join(f"{x} {top} m {x + 20} {top - height} l S" for x in range(150, 431, 7))
        return self.draw(hatching).skip(height + 18)

    def draw(self, operators):
        self.operators.append(operators)
        return self


def pdf_of(*pages):
    fonts = "".join(f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{font}>>" for name, font in FONTS.items())
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        stream = "\n".join(page.operators)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{page.extra}/Resources<</Font<<{fonts}>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    parts = ["%PDF-1.4\n", *(f"{number} 0 obj\n{body}\nendobj\n" for number, body in enumerate(objects, 1))]
    *offsets, end = accumulate(map(len, parts))
    parts += [f"xref\n0 {len(parts)}\n0000000000 65535 f \n", *(f"{offset:010d} 00000 n \n" for offset in offsets)]
    parts.append(f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{end}\n%%EOF\n")
    return "".join(parts).encode()


OPENING = prose("opening")


def build(source, *pages, dpi=96):
    """The results for `pages`, which follow an ordinary first page. `source` is a list of blocks and markup."""
    blocks = [
        block for part in (OPENING, *source) for block in (parse(part).blocks if isinstance(part, str) else [part])
    ]
    pdf = pdf_of(Page().paragraph(OPENING), *pages)
    first, *rest = build_pages(Document(tuple(blocks)), pdf, "test.pdf", dpi=dpi)
    assert first.markdown == OPENING
    return rest


def outcomes(source, *pages):
    """Each page's label, or the reason why it has none."""
    return [result.reason or result.markdown for result in build(source, *pages)]
