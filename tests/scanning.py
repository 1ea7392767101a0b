"""Draw pages of text, and write what a perfect OCR engine would say of them in each format."""

import json
from dataclasses import dataclass
from html import escape
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT, DPI = 1200, 1600, 200
FONT = ImageFont.load_default(26)


@dataclass
class Line:
    words: list[tuple[str, tuple[int, int, int, int]]]
    block: int
    confidence: float = 0.96


def column(text, left=100, top=200, block=0):
    """The lines of `text`, indented by their leading spaces."""
    lines = []
    for row, line in enumerate(text.split("\n")):
        x, y, words = left + 15 * (len(line) - len(line.lstrip())), top + 36 * row, []
        for word in line.split():
            box = FONT.getbbox(word)
            words.append((word, (x + box[0], y + box[1], x + box[2], y + box[3])))
            x += box[2] + 11
        lines += [Line(words, block)] if words else []
    return lines


def draw(lines):
    image = Image.new("L", (WIDTH, HEIGHT), 240)
    for word, box in (word for line in lines for word in line.words):
        own = FONT.getbbox(word)
        ImageDraw.Draw(image).text((box[0] - own[0], box[1] - own[1]), word, 20, FONT)
    return image


def saved(pages, kind="PNG"):
    first, *rest = map(draw, pages)
    file = BytesIO()
    first.save(file, kind, dpi=(DPI, DPI), **({"save_all": True, "append_images": rest} if rest else {}))
    return file.getvalue()


def _blocks(lines):
    return [[line for line in lines if line.block == block] for block in dict.fromkeys(line.block for line in lines)]


def hocr(*pages):
    def line_of(line):
        words = (
            f"<span class='ocrx_word' title='bbox {' '.join(map(str, box))}; x_wconf {100 * line.confidence:.0f}'>"
            f"{escape(word)}</span>"
            for word, box in line.words
        )
        return f"<span class='ocr_line'>{' '.join(words)}</span>"

    body = "".join(
        f"<div class='ocr_page' title='image \"a;b.png\"; bbox 0 0 {WIDTH} {HEIGHT}'>"
        + "".join(f"<p class='ocr_par'>{''.join(map(line_of, block))}</p>" for block in _blocks(lines))
        + "</div>"
        for lines in pages
    )
    return f"<html><head><meta charset='utf-8'></head><body>{body}</body></html>".encode()


def alto(*pages, version=4, unit="pixel", scale=1.0):
    def line_of(line):
        strings = (
            f'<String CONTENT="{escape(word.removesuffix("-"))}" WC="{line.confidence}" HPOS="{left * scale}"'
            f' VPOS="{top * scale}" WIDTH="{(right - left) * scale}" HEIGHT="{(bottom - top) * scale}"/>'
            + ('<HYP CONTENT="-"/>' if word.endswith("-") else "")
            for word, (left, top, right, bottom) in line.words
        )
        return f"<TextLine>{'<SP/>'.join(strings)}</TextLine>"

    body = "".join(
        f'<Page WIDTH="{WIDTH * scale}" HEIGHT="{HEIGHT * scale}"><PrintSpace>'
        + "".join(f"<TextBlock>{''.join(map(line_of, block))}</TextBlock>" for block in _blocks(lines))
        + "</PrintSpace></Page>"
        for lines in pages
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><alto xmlns="http://www.loc.gov/standards/alto/ns-v{version}#">'
        f"<Description><MeasurementUnit>{unit}</MeasurementUnit></Description><Layout>{body}</Layout></alto>"
    ).encode()


def textract_blocks(*pages):
    """Lines come row by row across the columns, as Textract gives them."""
    blocks = []

    def add(kind, page, text, box, confidence, **fields):
        left, top, right, bottom = box
        place = {"Left": left / WIDTH, "Top": top / HEIGHT}
        place |= {"Width": (right - left) / WIDTH, "Height": (bottom - top) / HEIGHT}
        common = {"BlockType": kind, "Id": str(len(blocks)), "Page": page, "Geometry": {"BoundingBox": place}}
        blocks.append(common | {"Text": text, "Confidence": 100 * confidence} | fields)
        return blocks[-1]["Id"]

    for page, lines in enumerate(pages, 1):
        blocks.append({"BlockType": "PAGE", "Page": page})
        for line in sorted(lines, key=lambda line: line.words[0][1][3] // 36):
            ids = [add("WORD", page, word, box, line.confidence) for word, box in line.words]
            box = (*line.words[0][1][:2], *line.words[-1][1][2:])
            text = " ".join(word for word, _ in line.words)
            add("LINE", page, text, box, line.confidence, Relationships=[{"Type": "CHILD", "Ids": ids}])
    return blocks


def textract(*pages):
    return json.dumps({"Blocks": textract_blocks(*pages)}).encode()
