"""The dataset on disk, its splits and duplicates, and the class that reads it."""

import json
import pickle
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from building import documents, outcomes, paper, rows, save_papers, tar, write_files
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dataset_builder.build import build
from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.results import Reason
from dataset_builder.store.identity import SplitRule
from dataset_builder.store.index import index_dataset
from dataset_builder.store.layout import file_name
from dataset_builder.store.records import SPLITS

NAMES = [f"{number} é/p" for number in range(8)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("store")
    gapped = paper("gap")
    replace(gapped, pages=(gapped.pages[0], (), gapped.pages[1])).save(save_papers(root / "in", *NAMES), "gap")
    packed = paper("packed")
    write_files(root / "in", {"PMC1.tgz": tar({"a.nxml": packed.jats(), "a.pdf": packed.pdf()})})
    build(root / "in", root / "out", split="1/1/1")
    return root / "out"


def test_index_rows_point_at_their_files_and_the_seek_map_at_the_rows(built):
    count = 0
    for split in SPLITS:
        data = (built / f"{split}.jsonl").read_bytes()
        index = rows(built / f"{split}.jsonl")
        offsets = json.loads((built / f"{split}.seek.map").read_text())
        assert [json.loads(data[offset:].split(b"\n")[0]) for offset in offsets] == index
        for row in index:
            assert list(row) == ["image", "markdown", "meta", "doc", "page", "scores", "ocr_label"]
            assert row["image"].startswith("documents/") and row["image"].endswith(f"/{row['page']:02d}.png")
            assert (built / row["image"]).with_suffix(".mmd").read_text("utf-8") == row["markdown"]
            assert {"kind", "box", "span"} <= set(row["meta"][0])
            assert row["scores"]["from_pdf"] == 0
            with Image.open(built / row["image"]) as image:
                assert image.size == (816, 1056)
            count += 1
    header = json.loads((built / "dataset.json").read_text())
    assert (header["version"], header["settings"]["dpi"]) == (1, 96)
    assert count == header["totals"]["kept"] == len(list(built.rglob("*.png"))) == 20


def test_every_pdf_page_has_a_row_and_a_result(built):
    gap = [(row["page"], row["status"], row["reason"]) for row in rows(built / "pages.jsonl") if row["doc"] == "gap"]
    assert gap == [(1, "kept", None), (2, "rejected", "blank"), (3, "kept", None)]
    results = Dataset(built).pages("gap")
    assert [(page.reason, page.size) for page in results][:2] == [(None, (816, 1056)), (Reason.BLANK, (816, 1056))]
    assert results[2].markdown.split() == " ".join(paper("gap").pages[1]).split()


def test_random_access_agrees_with_iteration(built):
    dataset = pickle.loads(pickle.dumps(Dataset(built)))
    pairs = list(dataset)
    assert [dataset[position] for position in range(len(dataset))] == pairs == dataset[:]
    assert dataset[-1] == pairs[-1]
    assert dataset.image(pairs[0].doc, pairs[0].page) == pairs[0].image
    for split in SPLITS:
        expected = [pair for pair in pairs if pair.split == split]
        assert list(Dataset(built, split)) == list(Dataset(built / f"{split}.jsonl")) == expected
    with pytest.raises(IndexError):
        dataset[len(pairs)]


def test_a_moved_dataset_finds_its_pdfs_and_checks_them(built, tmp_path):
    moved = shutil.copytree(built, tmp_path / "elsewhere" / "out")
    assert not any(str(built.parent).encode() in path.read_bytes() for path in moved.rglob("*.json*"))
    assert all(pair.image.is_file() for pair in Dataset(moved))
    with pytest.raises(TorroneError, match="--pdfs"):
        Dataset(moved).pdf("gap")
    pdfs = shutil.copytree(built.parent / "in", tmp_path / "pdfs")
    assert Dataset(moved, pdfs=pdfs).pdf(NAMES[5]) == paper(NAMES[5]).pdf()
    assert Dataset(moved, pdfs=pdfs).pdf("PMC1") == paper("packed").pdf()
    (pdfs / "gap.pdf").write_bytes(paper("other").pdf())
    with pytest.raises(TorroneError, match=r"gap\.pdf.*hash differs"):
        Dataset(moved, pdfs=pdfs).pdf("gap")


def test_an_index_made_by_nougat_opens(tmp_path):
    index = [{"image": f"2301.00001/0{page}.png", "markdown": f"é {page}", "meta": "[]"} for page in (1, 3)]
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in index)
    write_files(tmp_path, {"train.jsonl": lines.encode(), "arxiv/2301.00001/03.png": b""})
    for dataset in (Dataset(tmp_path), Dataset(tmp_path / "train.jsonl")):
        assert (len(dataset), dataset[1].doc, dataset[1].page, dataset[1].markdown) == (2, "2301.00001", 3, "é 3")
        assert dataset[1].image.is_file()


def test_what_is_no_sound_dataset_is_refused_by_name(built, tmp_path):
    with pytest.raises(TorroneError, match="not a dataset"):
        Dataset(tmp_path)
    copy = shutil.copytree(built, tmp_path / "copy")
    (copy / "test.jsonl").write_text('{"image": "../beside.png", "markdown": ""}\n')
    with pytest.raises(TorroneError, match=r"test\.jsonl, line 1.*outside the dataset"):
        list(Dataset(copy, "test"))
    (copy / "dataset.json").write_text('{"format": "torrone", "version": 2, "settings": {"resolution": 1}}')
    with pytest.raises(TorroneError, match="format version 2"):
        Dataset(copy)


@given(st.text(min_size=1, max_size=300), st.text(min_size=1, max_size=300))
def test_a_name_becomes_one_harmless_path_component(doc, other):
    name = file_name(doc)
    assert "/" not in name and "\0" not in name and not name.startswith(".") and len(name.encode()) <= 200
    assert (name == file_name(other)) == (doc == other)


def test_split_shares():
    counts = Counter(SplitRule.parse("90/5/5").split_of(f"DOI {number}") for number in range(10_000))
    assert [counts[split] for split in SPLITS] == pytest.approx([9000, 500, 500], abs=100)
    assert SplitRule.parse("0.9/.05/.05") == SplitRule.parse("90/5/5")
    assert {SplitRule.parse("validation").split_of(str(number)) for number in range(100)} == {"validation"}


@pytest.mark.parametrize("text", ["90/10", "0/0/0", "dev", "-1/1/1", ""])
def test_bad_split_rules(text):
    with pytest.raises(TorroneError, match="90/5/5"):
        SplitRule.parse(text)


def test_versions_share_a_split_and_names_do_not_move_a_paper(built, tmp_path):
    versions = [f"2301.0000{number}v{version}" for number in range(5) for version in (1, 2)]
    inputs = save_papers(tmp_path / "in", *versions)
    for number, name in enumerate(NAMES):
        paper(name).save(inputs, f"renamed {number}")
    build(inputs, tmp_path / "out", split="1/1/1")
    splits = {doc: row["split"] for doc, row in documents(tmp_path / "out").items()}
    assert [splits[name] for name in versions[::2]] == [splits[name] for name in versions[1::2]]
    assert [splits[f"renamed {number}"] for number in range(8)] == [documents(built)[name]["split"] for name in NAMES]
    assert set(splits.values()) == set(SPLITS)


def test_duplicates_by_doi_arxiv_id_and_content_are_dropped(tmp_path):
    inputs = save_papers(tmp_path / "in", "a/2301.00001v1", "b/2301.00001v1", "copy")
    paper("copy").save(inputs, "copy again")
    for name, doi in (("doi1", "10.1234/X"), ("doi2", "10.1234/x")):
        write_files(inputs, {f"{name}.xml": paper(name).jats(doi=doi), f"{name}.pdf": paper(name).pdf()})
    summary = build(inputs, tmp_path / "out")
    assert {each.doc: each.message for each in summary.duplicates} == {
        "b/2301.00001v1": "it has the same arXiv id as a/2301.00001v1",
        "copy again": "it has the same text as copy",
        "doi2": "it has the same DOI as doi1",
    }
    assert {row["doc"] for row in rows(tmp_path / "out/pages.jsonl")} == {"a/2301.00001v1", "copy", "doi1"}


def test_a_renamed_document_keeps_its_identity(tmp_path):
    for folder in "ab":
        paper(folder).save(tmp_path / folder, "2301.00001")
    (duplicate,) = build([tmp_path / "a", tmp_path / "b"], tmp_path / "out").duplicates
    assert (duplicate.doc[:11], duplicate.arxiv_id) == ("2301.00001~", "2301.00001")


def test_a_later_build_cannot_put_a_paper_into_a_second_split(tmp_path):
    build(save_papers(tmp_path / "first", "z", "2301.00001v2"), tmp_path / "out", split="train")
    paper("z").save(save_papers(tmp_path / "second", "new", "2301.00001v1"), "a")
    build(tmp_path / "second", tmp_path / "out", split="test")
    assert {(pair.doc, pair.split) for pair in Dataset(tmp_path / "out")} == {
        ("z", "train"),
        ("2301.00001v2", "train"),
        ("new", "test"),
    }
    build(tmp_path / "second", tmp_path / "out", split="test", prune=True)
    assert outcomes(tmp_path / "out") == dict.fromkeys(["a", "new", "2301.00001v1"], "built")


def test_a_label_that_was_corrected_in_an_editor_reaches_the_index_as_it_reads(built, tmp_path):
    pair = Dataset(copy := shutil.copytree(built, tmp_path / "copy"))[0]
    pair.image.with_suffix(".mmd").write_bytes("\ufeffCafé\r\n\r\nlake\r\n".encode())
    index_dataset(str(copy))
    assert Dataset(copy)[0].markdown == Dataset(copy).pages(pair.doc)[pair.page - 1].markdown == "Café\n\nlake"
    pair.image.with_suffix(".mmd").write_bytes(b"Caf\xe9")
    with pytest.raises(TorroneError, match=r"\.mmd: not UTF-8 at byte 3"):
        index_dataset(copy)


@pytest.mark.parametrize(
    "edit", [lambda lines: lines[1:], lambda lines: lines[:2], lambda lines: lines * 2, lambda lines: [b"\n", *lines]]
)
def test_an_index_that_was_edited_is_not_read_by_its_old_seek_map(built, tmp_path, edit):
    index = shutil.copytree(built, tmp_path / "copy") / "train.jsonl"
    index.write_bytes(b"".join(edit(index.read_bytes().splitlines(keepends=True))))
    assert Dataset(index)[:] == list(iter(Dataset(index)))


def test_a_dataset_of_format_1_opens_whole():
    """These files are never written again. A later format must still read them."""
    dataset = Dataset(Path(__file__).parent / "stored" / "dataset-1")
    [pair] = dataset
    assert (pair.doc, pair.page, pair.split, pair.ocr_label) == ("lakes", 1, "test", False)
    assert pair.markdown.startswith("# Light in Northern Lakes\n\nThe flux")
    assert [block.kind for block in pair.blocks] == ["title", "paragraph"]
    assert pair.markdown[slice(*pair.blocks[0].span)] == "# Light in Northern Lakes"
    assert pair.scores.label_on_page == 1
    with Image.open(pair.image) as image:
        assert image.size == dataset.pages("lakes")[0].size == (306, 396)
    assert [page.reason for page in dataset.pages("lakes")] == [None, Reason.BLANK]
    assert {each.doc: each.licence or each.reason for each in dataset.documents()} == {"lakes": "CC0", "lone": "no_pdf"}
