"""Every export format, loaded by the library that it is meant for."""

import csv
import json
import re
from dataclasses import replace
from importlib import import_module

import numpy as np
import pypdfium2 as pdfium
import pytest
from building import paper, rows, save_papers, torrone, write_files
from PIL import Image

from dataset_builder.build import build
from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.export import Filters, export
from dataset_builder.export.selection import licence_name
from dataset_builder.results import Scores

LICENCES = {
    "by": "https://creativecommons.org/licenses/by/4.0/",
    "nc": "http://creativecommons.org/licenses/by-nc/3.0/",
}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    build(save_papers(root / "arxiv", "2308.13418v1", "2308_13418v1", "sub/=a b"), root / "out", split="train")
    for name, licence in LICENCES.items():
        write_files(root / "pmc", {f"{name}.xml": paper(name).jats(licence=licence), f"{name}.pdf": paper(name).pdf()})
    build(root / "pmc", root / "out", split="test")
    assert len(Dataset(root / "out")) == 10
    return Dataset(root / "out")


@pytest.fixture
def load_dataset(tmp_path, monkeypatch):
    datasets = import_module("datasets")
    # Otherwise it reports each load to the Hub's download counter.
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda folder: datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))


def same_picture(image, path):
    with Image.open(path) as expected:
        return np.array_equal(image.convert("RGB"), expected.convert("RGB"))


def test_parquet(dataset, tmp_path, load_dataset, monkeypatch):
    monkeypatch.setattr("dataset_builder.export.hub._ROW_GROUP", 4)
    monkeypatch.setattr("dataset_builder.export.hub.SHARD_BYTES", 1)
    assert export(dataset, "parquet", tmp_path / "out") == 10
    assert sorted(path.name for path in (tmp_path / "out/data").iterdir()) == [
        "test-00000-of-00001.parquet",
        "train-00000-of-00002.parquet",
        "train-00001-of-00002.parquet",
    ]
    loaded = load_dataset(tmp_path / "out")
    for row, pair in zip([*loaded["train"], *loaded["test"]], dataset, strict=True):
        assert (row["doc"], row["page"], row["markdown"]) == (pair.doc, pair.page, pair.markdown)
        assert [tuple(block["box"]) for block in row["blocks"]] == [block.box for block in pair.blocks]
        assert same_picture(row["image"], pair.image)
    card = (tmp_path / "out/README.md").read_text()
    assert all(line in card for line in ("| `train` | 3 | 6 |", "| `CC-BY-4.0` | 1 | 2 |", "| `unknown` | 3 | 6 |"))
    credits = {row["doc"]: row for row in csv.DictReader((tmp_path / "out/credits.csv").read_text().splitlines())}
    assert (len(credits), credits["by"]["title"]) == (5, paper("by").title)


def test_webdataset(dataset, tmp_path, monkeypatch):
    webdataset = import_module("webdataset")
    monkeypatch.setattr("dataset_builder.export.webdataset.SHARD_BYTES", 2.5 * dataset[0].image.stat().st_size)
    export(dataset, "webdataset", tmp_path)
    shards = sorted(map(str, tmp_path.glob("train-*.tar")))
    samples = list(webdataset.WebDataset(shards, shardshuffle=False).decode("pil"))
    assert 1 < len(shards) < len(samples)
    for sample, pair in zip(samples, Dataset(dataset.root, "train"), strict=True):
        assert (sample["json"]["doc"], sample["json"]["page"], sample["txt"]) == (pair.doc, pair.page, pair.markdown)
        assert same_picture(sample["png"], pair.image)
    assert len({sample["__key__"] for sample in samples}) == 6
    assert "2308_13418v1-0001" in {sample["__key__"] for sample in samples}


def test_chat(dataset, tmp_path, load_dataset):
    transformers, tokenizers = import_module("transformers"), import_module("tokenizers")
    export(dataset, "chat", tmp_path / "out")
    row = load_dataset(tmp_path / "out")["train"][0]
    assert same_picture(row["images"][0], dataset[0].image)

    # The processor class of granite-docling and SmolVLM, with a vocabulary of bytes so that nothing is downloaded.
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    backend = tokenizers.Tokenizer(tokenizers.models.BPE({char: i for i, char in enumerate(alphabet)}, []))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = tokenizers.decoders.ByteLevel()
    template = (
        "{% for message in messages %}{{ message['role'] }}: {% for part in message['content'] %}"
        "{% if part['type'] == 'image' %}<image>{% else %}{{ part['text'] }}{% endif %}{% endfor %}\n{% endfor %}"
    )
    processor = transformers.Idefics3Processor(
        transformers.Idefics3ImageProcessorPil(do_image_splitting=False),
        transformers.PreTrainedTokenizerFast(tokenizer_object=backend),
        image_seq_len=4,
        chat_template=template,
    )
    batch = processor(text=processor.apply_chat_template(row["messages"]), images=row["images"], return_tensors="np")
    text = processor.decode(batch["input_ids"][0])
    assert text.count("<image>") == 4
    assert f"assistant: {dataset[0].markdown}" in text
    assert batch["pixel_values"].shape[:3] == (1, 1, 3)


def test_nougat(dataset, tmp_path):
    export(dataset, "nougat", tmp_path)
    offsets = json.loads((tmp_path / "train.seek.map").read_text())
    with (tmp_path / "train.jsonl").open("rb") as index:
        for offset, pair in zip(offsets, Dataset(dataset.root, "train"), strict=True):
            index.seek(offset)
            row = json.loads(index.readline())
            assert (list(row), row["markdown"]) == (["image", "markdown", "meta", "ocr_label"], pair.markdown)
            assert (tmp_path / "arxiv" / row["image"]).read_bytes() == pair.image.read_bytes()
    assert [(pair.page, pair.markdown) for pair in Dataset(tmp_path)] == [
        (pair.page, pair.markdown) for pair in dataset
    ]


def test_a_nougat_index_exports_too(dataset, tmp_path):
    export(dataset, "nougat", tmp_path / "nougat")
    assert export(Dataset(tmp_path / "nougat"), "parquet", tmp_path / "parquet") == 10


def test_coco(dataset, tmp_path):
    export(dataset, "coco", tmp_path)
    coco = import_module("pycocotools.coco").COCO(str(tmp_path / "annotations/train.json"))
    for record, pair in zip(coco.loadImgs(coco.getImgIds()), Dataset(dataset.root, "train"), strict=True):
        with Image.open(tmp_path / "train" / record["file_name"]) as image:
            assert image.size == (record["width"], record["height"])
        for annotation, block in zip(coco.loadAnns(coco.getAnnIds(record["id"])), pair.blocks, strict=True):
            left, top, width, height = annotation["bbox"]
            assert (left, top, left + width, top + height) == block.box
            assert coco.cats[annotation["category_id"]]["name"] == block.kind
            assert annotation["text"] == pair.markdown[slice(*block.span)]


def test_benchmark(dataset, tmp_path):
    export(dataset, "benchmark", tmp_path)
    assert len(list(tmp_path.glob("pdfs/*"))) == len(list(tmp_path.glob("references/*"))) == 10
    for pair in dataset:
        name = f"{pair.doc.replace('/', '%2F')}-{pair.page}"
        (page,) = pdfium.PdfDocument(tmp_path / "pdfs" / f"{name}.pdf")
        assert same_picture(page.render(scale=96 / 72).to_pil(), pair.image)
        assert (tmp_path / "references" / f"{name}.mmd").read_text("utf-8") == pair.markdown


def test_benchmark_pages_keep_their_hidden_layers_hidden(tmp_path):
    layers = b"/OCProperties<</OCGs[4 0 R]/D<</OFF[4 0 R]>>>>"
    pdf = re.sub(rb"<</Filter/Standard.*", b"<</Type/OCG/Name(Draft)>>", paper("a").pdf())
    pdf = pdf.replace(b"/Catalog", b"/Catalog" + layers).replace(
        b"/Resources<<", b"/Resources<</Properties<</L 4 0 R>>"
    )
    pdf = pdf.replace(b"ET\nendstream", b"ET /OC/L BDC 0 0 200 200 re f EMC\nendstream")
    build(write_files(tmp_path / "in", {"a.html": paper("a").html(), "a.pdf": pdf}), tmp_path / "dataset")
    export(dataset := Dataset(tmp_path / "dataset"), "benchmark", tmp_path / "out")
    (page,) = pdfium.PdfDocument(tmp_path / "out/pdfs/a-2.pdf")
    assert same_picture(page.render(scale=96 / 72).to_pil(), dataset.image("a", 2))


@pytest.mark.parametrize(
    ("options", "docs"),
    [
        ("--split test", {"by", "nc"}),
        ("--licence cc-by", {"by"}),
        ("--license CC-BY-4.0 --license CC-BY-NC", {"by", "nc"}),
        ("--source-kind jats --licence unknown --licence CC-BY-NC-3.0 --min-score 0.9 --max-from-pdf 0", {"nc"}),
    ],
)
def test_filters_on_the_command_line(dataset, tmp_path, options, docs):
    result = torrone("export", dataset.root, "--format", "nougat", "-o", tmp_path, *options.split())
    assert result.stdout.startswith(f"Wrote {2 * len(docs)} pairs")
    assert {row["image"].partition("/")[0] for row in rows(tmp_path / "test.jsonl")} == docs
    assert not (tmp_path / "train.jsonl").exists()


def test_filters_by_score(dataset):
    pair = replace(dataset[0], scores=Scores(label_on_page=1.0, page_in_label=0.98, from_pdf=0.1))
    assert Filters(min_score=0.98, max_from_pdf=0.1).take_pair(pair)
    assert not Filters(min_score=0.99).take_pair(pair)
    assert not Filters(max_from_pdf=0.05).take_pair(pair)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("https://creativecommons.org/licenses/by-nc-nd/4.0/legalcode", "CC-BY-NC-ND-4.0"),
        ("http://creativecommons.org/publicdomain/zero/1.0/", "CC0-1.0"),
        ("cc by-sa 4.0", "CC-BY-SA-4.0"),
        ("MIT", "MIT"),
    ],
)
def test_licence_names(given, name):
    assert licence_name(given) == name


def test_an_export_overwrites_nothing_and_a_failed_one_leaves_nothing(dataset, tmp_path):
    with pytest.raises(TorroneError, match="not empty"):
        export(dataset, "coco", write_files(tmp_path, {"mine.txt": b""}))
    with pytest.raises(TorroneError, match="none of its 10 pairs passes"):
        export(dataset, "coco", tmp_path / "out", Filters(splits=["validation"]))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["mine.txt"]
