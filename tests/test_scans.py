import json
from functools import partial
from io import BytesIO

import pytest
from PIL import Image
from scanning import alto, column, hocr, saved, textract, textract_blocks

from dataset_builder.errors import PaperError
from dataset_builder.results import Reason
from dataset_builder.scans import build_scan, ocr_format

LEFT = """\
  The tide gauge at the harbour mouth
was read twice daily by a well-known
keeper, who entered each measure-
ment in a ledger that is kept today.
  Storms broke the gauge in two win-
ters, and a well-
known gap in the record was left by"""
RIGHT = """\
each of them until a new staff was
set into the granite of the quay wall.
  * Readings after that date are all
given in metres above the old Anglo-
Norman datum, and are much better
than those that were taken before."""
COLUMNS = [
    *column("Notes on the tides of the northern harbour, and how they were measured", 150, 120),
    *column(LEFT, 100, 220, 1),
    *column(RIGHT, 640, 220, 2),
]
LABEL = """\
Notes on the tides of the northern harbour, and how they were measured

The tide gauge at the harbour mouth was read twice daily by a well-known keeper, who entered each measurement in a \
ledger that is kept today.

Storms broke the gauge in two winters, and a well-known gap in the record was left by each of them until a new staff \
was set into the granite of the quay wall.

\\* Readings after that date are all given in metres above the old Anglo-Norman datum, and are much better than those \
that were taken before."""
PLAIN = column("The ledger lists the wind as well,\nand the state of the sea at noon\non every day of the year.")
OTHER = column("A second volume covers all of\nthe years in which no keeper lived\nat the harbour or near to it.")
FORMATS = [("a.hocr", hocr), ("a.xml", alto), ("a.json", textract)]


def build(ocr_files, images, **options):
    return list(build_scan(ocr_files, images, **options))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        *FORMATS,
        ("a.xml", partial(alto, version=2, unit="mm10", scale=1.27)),
        ("a.alto", partial(alto, version=3, unit="inch1200", scale=6)),
    ],
)
def test_two_columns_give_one_label_in_every_format(name, write):
    (page,) = build({name: write(COLUMNS)}, {"a.png": saved([COLUMNS])})
    assert (page.reason, page.markdown) == (None, LABEL)
    assert page.size == Image.open(BytesIO(page.image)).size == (576, 768)
    assert [len(block.parts) for block in page.blocks] == [0, 0, 2, 0]
    assert page.blocks[1].box[:2] == pytest.approx((48, 108), abs=2)
    assert page.markdown[slice(*page.blocks[3].span)].endswith("taken before.")


@pytest.mark.parametrize(("name", "write"), FORMATS)
@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_running_heads_and_page_numbers_are_left_out(name, write, kind):
    pages = [
        [*column(head, 100, 80 + shift, 1), *body, *column(f"- {number} -", 560, 1500, 2)]
        for number, head, shift, body in ((7, "Harbour Records", 0, PLAIN), (8, "Harbour Recorcls", 9, OTHER))
    ]
    results = build({name: write(*pages)}, {f"a.{kind.lower()}": saved(pages, kind)}, dpi=50)
    assert [(page.reason, page.size) for page in results] == [(None, (300, 400))] * 2
    assert [(page.markdown[:10], page.markdown[-6:]) for page in results] == [
        ("The ledger", " year."),
        ("A second v", "to it."),
    ]


def test_a_lone_page_loses_a_head_that_has_its_number():
    lines = [*column("Harbour Records", 100, 80, 1), *column("Page 3 of 17", 950, 80, 2), *PLAIN]
    (page,) = build({"a.hocr": hocr(lines)}, {"a.png": saved([lines])})
    assert (page.reason, page.markdown[:10], len(page.blocks)) == (None, "The ledger", 1)


def test_ocr_idl_lists_and_pages_sent_one_by_one():
    blocks = textract_blocks(PLAIN, OTHER)
    in_parts = ["abcd0123", {"Blocks": blocks[:5]}, {"Blocks": blocks[5:]}]
    one_by_one = [{"Blocks": textract_blocks(PLAIN)}, {"Blocks": [{"BlockType": "PAGE"}]}]
    results = build({"a.json": json.dumps(in_parts).encode()}, {"a.tif": saved([PLAIN, OTHER], "TIFF")})
    assert [page.markdown[:8] for page in results if not page.reason] == ["The ledg", "A second"]
    results = build({"a.json": json.dumps(one_by_one).encode("utf-8-sig")}, {"a.tif": saved([PLAIN, []], "TIFF")})
    assert [page.reason for page in results] == [None, Reason.NO_TEXT]


def test_files_pair_by_name_and_pages_follow_their_numbers():
    images = {"p10.png": saved([OTHER]), "p2.JPG": saved([PLAIN], "JPEG"), "p3.png": saved([PLAIN])}
    results = build({"ocr/p10.hocr": hocr(OTHER), "ocr/p2.alto.xml": alto(PLAIN)}, images)
    assert [(page.page, page.reason, page.markdown[:5]) for page in results] == [
        (1, None, "The l"),
        (2, Reason.NO_OCR, ""),
        (3, None, "A sec"),
    ]


def test_doubt_rejects_the_page():
    doubtful = column("The ledger lists the wind as well,\nand the state of the sea at noon\non every day of the year.")
    doubtful[1].confidence = 0.5
    (page,) = build({"a.hocr": hocr(doubtful)}, {"a.png": saved([PLAIN])})
    assert (page.reason, page.image, page.mismatches[0].source) == (Reason.LOW_CONFIDENCE, None, "and")
    (page,) = build({"a.xml": alto(PLAIN).replace(b'WC="0.96"', b"")}, {"a.png": saved([PLAIN])})
    assert page.reason is Reason.NO_CONFIDENCE


def test_a_line_that_the_engine_skipped_rejects_the_page():
    (page,) = build({"a.hocr": hocr(PLAIN[::2])}, {"a.png": saved([PLAIN])})
    assert page.reason is Reason.UNREAD_TEXT


def test_swapped_pages_are_rejected():
    results = build({"a.hocr": hocr(OTHER, PLAIN, PLAIN)}, {"a.tif": saved([PLAIN, OTHER, PLAIN], "TIFF")})
    assert [page.reason for page in results] == [Reason.OCR_MISFIT, Reason.OCR_MISFIT, None]


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.hocr", hocr(OTHER), "wrong_image"),
        ("a.json", textract(OTHER), "wrong_image"),
        ("a.hocr", hocr(PLAIN).replace(b"1200 1600", b"1200 1700"), "wrong_image"),
        ("a.xml", alto(PLAIN, PLAIN), "wrong_image"),
        ("a.hocr", hocr(PLAIN)[:-300], "unreadable_ocr"),
        ("a.hocr", hocr(PLAIN).replace(b"x_wconf 96", b"x_wconf nan"), "unreadable_ocr"),
        ("a.hocr", b"", "unreadable_ocr"),
        ("a.json", textract(PLAIN)[:-9], "unreadable_ocr"),
        ("a.json", b'{"Blocks": [{"BlockType": "PAGE", "Page": 999999999}]}', "unreadable_ocr"),
        ("a.json", b'{"Blocks": ' + b"[" * 100_000, "unreadable_ocr"),
        ("a.xml", alto(PLAIN).replace(b'HPOS="', b'HPOS="x'), "unreadable_ocr"),
        ("a.xml", b'<!DOCTYPE alto [<!ENTITY e SYSTEM "other.txt">]><alto>&e;</alto>', "unsafe_xml"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_damaged_or_another_images_is_refused(name, data, reason):
    with pytest.raises(PaperError, match=name) as caught:
        next(build_scan({name: data}, {"a.png": saved([PLAIN])}))
    assert caught.value.reason == reason


def test_ocr_files_are_told_from_sources():
    assert ocr_format("A.HTML", hocr(PLAIN)) == "hocr"
    assert ocr_format("a.xml", alto(PLAIN).decode().encode("utf-16")) == "alto"
    assert ocr_format("a.json", b'["name", ' + textract(PLAIN)) == "textract"
    assert ocr_format("a.html", b"<p>An ocr_page is a div.</p>") is None
    assert ocr_format("a.xml", b"<article><altos/></article>") is None
    assert ocr_format("a.json", b'{"title": "Blocks"}') is None
