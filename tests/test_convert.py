"""Converting files: inputs, outputs, statuses and resuming, with a model that follows a script."""

import os
import time
import weakref
from dataclasses import replace

import numpy as np
import pytest
from building import paper, rows, save_papers, write_files
from models import ScriptedModel, looping, page_image, reciting
from PIL import Image

from dataset_builder.build import build
from dataset_builder.errors import PaperError, TorroneError
from evaluation.evaluate import evaluate
from model.convert import convert
from model.coverage import coverage, is_blank
from model.families import loading
from model.inputs.files import Scan, read_page
from model.inputs.ranges import PageRanges
from model.inputs.reader import PageReader
from model.interface import Dialect
from model.pages import Page, convert_pages
from model.progress import open_progress
from model.settings import Checks

UNCHECKED = Checks(text_layer=False)


@pytest.fixture
def scripted(monkeypatch):
    model = ScriptedModel(lambda image: reciting(f"Width {image.width}."))
    monkeypatch.setattr(loading, "load_model", lambda *_: model)
    return model


@pytest.fixture
def run(scripted, tmp_path):
    folder = write_files(tmp_path / "weights", {"config.json": b"{}", "model.safetensors": b""})
    return lambda inputs, **options: convert(
        inputs, tmp_path / "out", **{"model": folder, "checks": UNCHECKED} | options
    )


def save_tiff(path, *widths):
    first, *others = (page_image("Text", (width, 100)) for width in widths)
    path.parent.mkdir(parents=True, exist_ok=True)
    first.save(path, save_all=True, append_images=others)
    return path


def statuses(tmp_path):
    return {(row["doc"], row["page"]): row["status"] for row in rows(tmp_path / "out" / "predictions.jsonl")}


def test_a_folder_of_pdfs_and_images_is_batched_across_files(run, scripted, tmp_path):
    save_tiff(tmp_path / "in" / "scans" / "book.v2.TIFF", 101, 102, 103)
    page_image("Text", (104, 100)).save(tmp_path / "in" / "photo.jpg")
    write_files(tmp_path / "in", {"a.pdf": paper("a", 1).pdf(), "notes.txt": b"", ".hidden.pdf": b""})
    seen = []
    summary = run(tmp_path / "in", progress=lambda *counts: seen.append(counts))
    assert (summary.pages, summary.failures, scripted.most_at_once) == ({"ok": 5}, [], 2)
    assert seen == [(done, 5) for done in range(6)]
    assert (tmp_path / "out/scans/book.v2.mmd").read_text() == "Width 101.\n\nWidth 102.\n\nWidth 103.\n"
    assert (tmp_path / "out/photo.mmd").read_text() == "Width 104.\n"


def test_page_ranges():
    assert PageRanges("7, 1-3,2,9-").among(range(1, 11)) == [1, 2, 3, 7, 9, 10]
    for bad in ("", "0", "3-1", "1-0", "a", "1,,2", "-3"):
        with pytest.raises(TorroneError, match="count from 1"):
            PageRanges(bad)


def test_a_run_goes_on_from_the_last_page(run, scripted, tmp_path):
    book, choose = save_tiff(tmp_path / "book.tif", 101, 102, 103), scripted.choose

    def interrupted(image):
        if image.width == 103:
            raise KeyboardInterrupt
        return choose(image)

    scripted.choose = interrupted
    with pytest.raises(KeyboardInterrupt):
        run(book)
    assert list(statuses(tmp_path)) == [("book", 1), ("book", 2)]
    assert not (tmp_path / "out/book.mmd").exists()
    scripted.choose, scripted.opened = choose, 0
    assert (run(book).resumed, scripted.opened) == (2, 1)
    assert (tmp_path / "out/book.mmd").read_text().count("Width") == 3
    assert (run(book, pages="2", format="markdown").resumed, scripted.opened) == (1, 1)
    assert (tmp_path / "out/book.md").read_text() == "Width 102.\n"


def test_a_changed_file_model_or_setting_is_converted_again(run, tmp_path):
    book = save_tiff(tmp_path / "book.tif", 101, 102)
    assert [run(book).resumed, run(book).resumed, run(book, recompute=True).resumed] == [0, 2, 0]
    (tmp_path / "weights/model.safetensors").write_bytes(b"trained")
    assert run(book).resumed == run(book, checks=Checks(max_tokens=99)).resumed == 0
    assert run(save_tiff(book, 105), checks=Checks(max_tokens=99)).resumed == 0
    assert list(statuses(tmp_path)) == [("book", 1)]


def test_every_failed_page_is_marked_and_named(run, scripted, tmp_path):
    def choose(image):
        if image.width == 104:
            raise RuntimeError("out of memory")
        counting = " ".join(map(str, range(400)))
        return [looping("Good \\(x", "+y"), reciting(counting), reciting(""), None, reciting("Fine.")][
            image.width - 101
        ]

    scripted.choose, checks = choose, Checks(max_tokens=500)
    summary = run(book := save_tiff(tmp_path / "book.tif", 101, 102, 103, 104, 105), checks=checks)
    assert list(statuses(tmp_path).values()) == ["looping", "truncated", "empty", "failed", "ok"]
    assert sorted(message.split(":")[0] for message in summary.failures) == [f"{book}, page {n}" for n in (1, 2, 3, 4)]
    assert summary.retried == 1
    text = (tmp_path / "out/book.mmd").read_text()
    assert text.startswith("Good \\(x+y\\)\n\n[MISSING_PAGE_FAIL:1]\n\n0 1 2")
    assert text.endswith("[MISSING_PAGE_FAIL:2]\n\n[MISSING_PAGE_EMPTY:3]\n\n[MISSING_PAGE_FAIL:4]\n\nFine.\n")
    again = run(book, checks=checks)
    assert (again.resumed, sorted(again.failures)) == (4, sorted(summary.failures))


def test_half_a_page_is_flagged_and_a_blank_one_is_not(run, scripted, tmp_path):
    source = paper("a", pages=2, paragraphs=4)
    source = replace(source, pages=(*source.pages, ()))
    texts = iter(["\n\n".join(source.pages[0]), "\n\n".join(source.pages[1][:2])])
    scripted.choose = lambda _: reciting(next(texts))
    summary = run(write_files(tmp_path / "in", {"a.pdf": source.pdf()}), checks=Checks())
    assert list(statuses(tmp_path).values()) == ["ok", "incomplete", "blank"]
    assert len(summary.failures) == 1
    assert (tmp_path / "out/a.mmd").read_text().endswith(f"{source.pages[1][1]}\n\n[MISSING_PAGE_FAIL:2]\n")


def test_coverage_needs_no_spaces_and_forgives_running_heads():
    lines = ["".join(chr(0x4E00 + 40 * line + place) for place in range(40)) for line in range(10)]
    assert coverage("".join(lines[:5]), "\n".join(lines)).share == 0.5
    assert coverage("", "\n".join(lines)).is_poor
    assert not coverage("", "\n".join(lines[:3])).is_poor
    assert coverage("", "A figure\n0 1 2 3").share is None


def test_coverage_reads_a_right_to_left_line_in_either_order():
    line = "يضعف الضوء مع العمق في كل بحيرة من بحيرات الشمال"
    assert coverage(line, f"{line}\n{line[::-1]}").share == 1


def test_blank_means_specks_or_a_page_number():
    scan = np.random.default_rng(0).integers(205, 225, (1000, 800), np.uint8)
    scan[::400, 77] = 0
    assert is_blank(Image.fromarray(scan))
    assert is_blank(page_image("12", (800, 1000), 14), "12")
    assert not is_blank(page_image("Fin", (800, 1000), 14))


def test_scores_that_overflow_fail_the_page(scripted):
    scripted.peak = float("nan")
    [(_, prediction)] = convert_pages(scripted, [Page("a", 1, Scan(page_image("Text")))])
    assert (prediction.status, "float32" in prediction.reason) == ("failed", True)


def test_only_a_batch_of_pages_is_held(scripted):
    alive = weakref.WeakValueDictionary()
    pages = (Page("a", number, Scan(alive.setdefault(number, page_image("Text")))) for number in range(1, 40))
    assert max(len(alive) for _ in convert_pages(scripted, pages)) <= 4


def test_figures_are_saved_and_linked(run, scripted, tmp_path):
    doctags = "<doctag><picture><loc_0><loc_0><loc_250><loc_100><caption>Figure 1.</caption></picture>"
    scripted.choose, scripted.traits = lambda _: reciting(doctags), replace(scripted.traits, dialect=Dialect.DOCTAGS)
    save_tiff(tmp_path / "deep" / "book.tif", 200)
    for _ in range(2):
        assert run(tmp_path, format="markdown").pages == {"ok": 1}
    assert (tmp_path / "out/deep/book.md").read_text() == "![](../figures/deep%252Fbook/1-1.png)\n\nFigure 1.\n"
    assert Image.open(tmp_path / "out/figures/deep%2Fbook/1-1.png").size == (100, 20)


def test_a_dataset_is_converted_and_scored(run, tmp_path):
    build([save_papers(tmp_path / "in", "a", "b")], tmp_path / "data", split="test", workers=1)
    assert run(tmp_path / "data", split="test").pages == {"ok": 4}
    [system] = evaluate(tmp_path / "out/predictions.jsonl", tmp_path / "data").systems
    assert (len(system.pages), system.missing, system.unmatched) == (4, [], [])
    with pytest.raises(TorroneError, match="no page to convert"):
        run(tmp_path / "data", split="train")
    with pytest.raises(TorroneError, match="the only input"):
        run([tmp_path / "data", tmp_path / "in"])


def test_bad_files_fail_alone(run, tmp_path):
    good = save_tiff(tmp_path / "in" / "good.tif", 101, 102)
    Image.new("1", (10_000, 9_000)).save(tmp_path / "in" / "huge.png")
    page_image("Text").save(tmp_path / "in" / "short.png")
    bad = {"empty.pdf": b"", "locked.pdf": paper("a").pdf(encrypted=True), "cut.pdf": paper("a").pdf()[:900]}
    summary = run(write_files(good.parent, bad | {"text.png": b"words"}), pages="2")
    causes = {"cut.pdf": "truncated", "empty.pdf": "empty", "huge.png": "limit", "locked.pdf": "password"}
    causes |= {"short.png": "ends at page 1", "text.png": "not a PNG"}
    for message, (name, cause) in zip(summary.failures, causes.items(), strict=True):
        assert message.startswith(f"{good.parent / name}: ")
        assert cause in message.partition(": ")[2]
    assert statuses(tmp_path) == {("good", 2): "ok"}


def test_wrong_usage_is_refused_before_any_work(run, scripted, tmp_path):
    write_files(tmp_path, {"in/a.pdf": b"", "in/a.png": b"", "none/a.txt": b""})
    for inputs, message in (("in", "both be named a"), ("none", "holds no file"), ("none/a.txt", "expected a folder")):
        with pytest.raises(TorroneError, match=message):
            run(tmp_path / inputs)
    (tmp_path / "out").mkdir()
    with open_progress(tmp_path / "out/.progress.sqlite"), pytest.raises(TorroneError, match="another conversion"):
        run(tmp_path / "in/a.pdf")
    assert not scripted.opened


def test_images_come_upright_and_on_white(tmp_path):
    Image.new("RGBA", (8, 8), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    Image.fromarray(np.array([[20_000, 60_000]], np.uint16)).save(tmp_path / "deep.png")
    (turned := Image.Exif())[0x0112] = 6
    Image.new("RGB", (30, 10)).save(tmp_path / "turned.jpg", exif=turned)
    clear, deep, photo = (read_page(tmp_path / n, n, 1, 96).image for n in ("clear.png", "deep.png", "turned.jpg"))
    assert (clear.getpixel((0, 0)), deep.getpixel((0, 0)), photo.size) == ((255,) * 3, (85,) * 3, (10, 30))


def test_the_reader_outlives_a_crash_and_a_hang(tmp_path):
    with PageReader() as reader:
        with pytest.raises(PaperError, match=r"a\.pdf: it crashed"):
            reader.call("a.pdf", os._exit, 1)
        assert reader.count(save_tiff(tmp_path / "book.tif", 101, 102), "book.tif") == 2
    with PageReader(seconds=0.1) as reader, pytest.raises(PaperError, match=r"a\.pdf: reading it took over"):
        reader.call("a.pdf", time.sleep, 600)
