"""Settings, sources, the order of pages, and augmentation."""

import json
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
import pytest
from building import EXAMPLE, save_papers, torrone
from models import page_image
from PIL import Image, ImageDraw
from training import LABELS, save_pairs

from dataset_builder.build import build
from dataset_builder.errors import TorroneError
from model.training.augment import CHANGES, augment, perturb
from model.training.config import Augmentation, Config, make_config, read_settings
from model.training.plan import Plan
from model.training.sources import training_source, validation_sources

CONFIGS = Path(__file__).parents[1] / "examples" / "training"


@pytest.mark.parametrize("preset", ["small", "base"])
def test_the_defaults_are_the_shipped_recipe_of_the_paper(preset):
    config = make_config(read_settings(CONFIGS / f"nougat-{preset}.toml"))
    assert msgspec.structs.replace(config, encoder=None) == Config(preset=preset)


def test_the_schedules():
    paper, cosine = Config(), Config(schedule="cosine", warmup_steps=10, learning_rate=1e-3, final_learning_rate=0)
    rates = [paper.learning_rate_at(step, 10**6) for step in (0, 14, 15, 150, 10**5)]
    assert rates == pytest.approx([5e-5, 5e-5, 5e-5 * 0.9996, 5e-5 * 0.9996**10, 7.5e-6])
    assert [cosine.learning_rate_at(step, 110) for step in (0, 10, 60, 110)] == pytest.approx([1e-4, 1e-3, 5e-4, 0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learning_rat = 1e-4", "unknown key `learning_rat`; did you mean `learning_rate`"),
        ("[augmentation]\nsnow = 0.1", "unknown field `snow`"),
        ("batch_size = 'many'", "got `str` - at `batch_size`"),
        ("learning_rate = nan", "`learning_rate`"),
        ("weights = [1, 0]", "`weights"),
        ("cache_encoder = true", "needs `augment = false`"),
        ("preset = 'tiny'\nmodel = 'other'", "not from both"),
        ("epochs: 3", "not a TOML file"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(tmp_path, text, cause):
    (path := tmp_path / "run.toml").write_text(text)
    with pytest.raises(TorroneError, match=f"run.toml: .*{cause}"):
        read_settings(path)


def test_files_as_windows_saves_them(tmp_path):
    (tmp_path / "run.toml").write_text("seed = 3\n", encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "My scans").mkdir()
    page_image("A").save(tmp_path / "My scans" / "page 1.v2.JPG")
    (tmp_path / "My scans" / "page 1.v2.MMD").write_text("# Ä\n\nText\n", encoding="utf-8-sig", newline="\r\n")
    assert read_settings(tmp_path / "run.toml") == {"seed": 3}
    source = training_source(tmp_path)
    assert (len(source), source[0].label, source[0].image().size) == (1, "# Ä\n\nText", (300, 200))


def test_an_index_made_by_nougat(tmp_path):
    save_pairs(tmp_path / "arxiv" / "2308.13418")
    rows = [{"image": "2308.13418/1.png", "markdown": label, "meta": "[]"} for label in (LABELS[1], None)]
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for path in (tmp_path, tmp_path / "train.jsonl"):
        source = training_source(path)
        assert (source[0].label, source[0].image().size) == (LABELS[1], (200, 120))
        with pytest.raises(TorroneError, match="line 2: its label is not text"):
            source[1]


def test_pages_of_other_splits_are_not_trained_on_unless_named(tmp_path):
    build(save_papers(tmp_path / "papers", "one"), dataset := tmp_path / "all" / "dataset", split="test", workers=1)
    with pytest.raises(TorroneError, match="no pages to train on"):
        training_source(dataset)
    with pytest.raises(TorroneError, match="name each dataset on its own"):
        training_source(dataset.parent)
    with pytest.raises(TorroneError, match="lies within the dataset"):
        training_source(dataset / "documents")
    assert len(training_source(dataset / "test.jsonl")) == 2
    save_pairs(tmp_path / "own" / "train")
    save_pairs(tmp_path / "own" / "validation", LABELS[:2])
    assert len(training_source(tmp_path / "own")) == len(LABELS)
    assert list(map(len, validation_sources([tmp_path / "own", tmp_path / "own" / "train", dataset], []))) == [2]


def draws(plan, batches):
    return [draw for number in range(batches) for draw in plan.batch(number)]


def test_a_pass_has_every_usable_page_once_in_batches_of_like_length():
    lengths = np.random.default_rng(0).integers(100, 2000, 404)
    lengths[:4] = 0
    plan = Plan([lengths], None, 8, seed=0)
    assert sorted(draw.position for draw in draws(plan, 50)) == list(range(4, 404))
    longest = [max(lengths[draw.position] for draw in plan.batch(number)) for number in range(100)]
    assert 8 * sum(longest) < 1.03 * 2 * lengths.sum()
    assert longest[:50] != sorted(longest[:50])
    assert longest[:50] != longest[50:]
    assert Plan([lengths], None, 8, seed=0).batch(77) == plan.batch(77) != Plan([lengths], None, 8, seed=1).batch(77)


@pytest.mark.parametrize(("weights", "shares"), [(None, [600, 150, 50]), ([1, 0.5, 2.5], [200, 100, 500])])
def test_sources_are_mixed_by_weight(weights, shares):
    drawn = draws(Plan([[5] * 120, [9] * 30, [7] * 10], weights, 4, seed=0), 200)
    assert Counter(draw.source for draw in drawn) == dict(enumerate(shares))
    assert set(Counter(draw for draw in drawn if draw.source == 2).values()) == {shares[2] // 10}


@pytest.mark.parametrize("name", Augmentation.__struct_fields__)
def test_a_change_is_seeded_and_keeps_print_on_the_page(name):
    page = page_image("\nSome text", (300, 400))
    for x, y in ((1, 1), (287, 1), (1, 387), (287, 387)):
        ImageDraw.Draw(page).rectangle((x, y, x + 11, y + 11), "red")
    first, again, other = (CHANGES[name](page, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert first.mode == "RGB"
    assert page.tobytes() != first.tobytes() == again.tobytes() != other.tobytes()
    marks = np.asarray(first)[..., 1] < 128
    ends = (slice(40), slice(-40, None))
    assert min(marks[rows, columns].sum() for rows in ends for columns in ends) > 80
    assert CHANGES[name](Image.new("RGB", (1, 1)), np.random.default_rng(0)).mode == "RGB"


def test_changes_come_with_their_probabilities():
    rng, page = np.random.default_rng(0), Image.new("RGB", (4, 4), (90, 90, 90))
    probabilities = Augmentation(**dict.fromkeys(CHANGES, 0) | {"bitmap": 0.25})
    assert 210 < sum(augment(page, probabilities, rng) is not page for _ in range(1000)) < 290


def test_tokens_are_replaced_while_a_draw_is_under_the_probability():
    rng = np.random.default_rng(0)
    counts = Counter(sum(perturb([0] * 200, [1], 0.1, rng)) for _ in range(10_000))
    assert (counts[0], counts[1], counts[2]) == pytest.approx((9000, 900, 90), abs=70, rel=0.02)


def test_the_sheet(tmp_path):
    pdf, sheet = EXAMPLE / "page-breaks.pdf", tmp_path / "sheet.png"
    assert torrone("augment", pdf, "-o", sheet).returncode == 0
    assert Image.open(sheet).size == (1632, 1002)
    assert "it has no page 99" in torrone("augment", pdf, "-p", 99, "-o", sheet).stderr
