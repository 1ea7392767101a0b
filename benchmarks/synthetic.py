"""Papers of made-up prose, as a source and a PDF that prints it. The tests and the scale benchmarks build these."""

import random
import textwrap
from dataclasses import dataclass
from itertools import accumulate, product
from pathlib import Path

_SYLLABLES = ["".join(pair) for pair in product("bdgklmnprstv", "aeiou")]
_WORDS = ["".join(word) for length in (1, 2) for word in product(_SYLLABLES, repeat=length)]
_WORDS += [a + b for a, b in product(_WORDS[60::9], _SYLLABLES)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


@dataclass(frozen=True)
class SyntheticPaper:
    title: str
    pages: tuple[tuple[str, ...], ...]
    """The paragraphs of each page. A page without any is blank."""

    @classmethod
    def generate(cls, seed: object, pages: int = 2, paragraphs: int = 2) -> SyntheticPaper:
        """Up to seven paragraphs fit on a page."""
        rng = random.Random(str(seed))

        def sentence(length: int) -> str:
            return " ".join(rng.choices(_WORDS, cum_weights=_ZIPF, k=length)).capitalize()

        def paragraph() -> str:
            return " ".join(f"{sentence(rng.randint(12, 20))}." for _ in range(5))

        title = " ".join(rng.choices(_WORDS[60:], k=5)).title()
        return cls(title, tuple(tuple(paragraph() for _ in range(paragraphs)) for _ in range(pages)))

    def html(self) -> bytes:
        body = "".join(
            f'<div class="ltx_para"><p class="ltx_p">{text}</p></div>\n' for page in self.pages for text in page
        )
        return (
            f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{self.title}</title></head><body>'
            f'<article class="ltx_document"><h1 class="ltx_title ltx_title_document">{self.title}</h1>\n'
            f"{body}</article></body></html>"
        ).encode()

    def jats(self, doi: str = "", pmcid: str = "", licence: str = "") -> bytes:
        ids = {"doi": doi, "pmc": pmcid}
        meta = "".join(f'<article-id pub-id-type="{kind}">{value}</article-id>' for kind, value in ids.items() if value)
        meta += f"<title-group><article-title>{self.title}</article-title></title-group>"
        if licence:
            meta += f'<permissions><license xlink:href="{licence}"/></permissions>'
        body = "".join(f"<p>{text}</p>" for page in self.pages for text in page)
        return (
            '<article xmlns:xlink="http://www.w3.org/1999/xlink">'
            f"<front><article-meta>{meta}</article-meta></front><body>{body}</body></article>"
        ).encode()

    def pdf(self, encrypted: bool = False) -> bytes:
        kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(self.pages)))
        objects = [
            "<</Type/Catalog/Pages 2 0 R>>",
            f"<</Type/Pages/Kids[{kids}]/Count {len(self.pages)}>>",
            "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding/WinAnsiEncoding>>",
            f"<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>",
        ]
        for number, paragraphs in enumerate(self.pages):
            text = "BT 72 720 Td 12 TL " + (f"/F 16 Tf ({self.title}) Tj T* T* " if number == 0 else "") + "/F 10 Tf "
            for paragraph in paragraphs:
                text += "".join(f"({line}) Tj T* " for line in textwrap.wrap(paragraph, 105)) + "T* "
            objects += [
                "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
                f"/Contents {len(objects) + 2} 0 R>>",
                f"<</Length {len(text) + 2}>>\nstream\n{text}ET\nendstream",
            ]
        parts = ["%PDF-1.4\n", *(f"{number} 0 obj\n{body}\nendobj\n" for number, body in enumerate(objects, 1))]
        *offsets, end = accumulate(map(len, parts))
        parts += [f"xref\n0 {len(parts)}\n0000000000 65535 f \n", *(f"{offset:010d} 00000 n \n" for offset in offsets)]
        encryption = "/Encrypt 4 0 R/ID[<01><01>]" if encrypted else ""
        parts.append(f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{encryption}>>\nstartxref\n{end}\n%%EOF\n")
        return "".join(parts).encode()

    def save(self, folder: Path, name: str) -> None:
        """As `<name>.html` beside `<name>.pdf`."""
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.html").write_bytes(self.html())
        (folder / f"{name}.pdf").write_bytes(self.pdf())
