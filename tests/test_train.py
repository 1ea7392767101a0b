"""Training Nougat's network, from the commands down to the loss."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from building import rows
from click.testing import CliRunner
from models import page_image
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training import LABELS, QUICK, largest_difference, save_pairs

from benchmarks.learn_to_read import vocabularies, write_document
from dataset_builder.cli import main
from dataset_builder.errors import TorroneError
from model.families.loading import load_model
from model.families.presets import PRESETS, new_nougat
from model.training import train as training
from model.training.batches import Batches
from model.training.config import Config
from model.training.learners import IGNORED
from model.training.plan import Plan
from model.training.sources import training_source
from model.training.start import load_encoder, make_learner
from model.training.train import train

TINY = QUICK | {"preset": "tiny", "max_steps": 2}


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def pairs(tmp_path):
    return save_pairs(tmp_path / "pairs")


def test_build_train_convert_and_evaluate_learn_a_few_pairs_exactly(tmp_path):
    papers, dataset, config, model, out = (tmp_path / name for name in ("papers", "data", "run.toml", "run", "out"))
    write_document(papers, "words", vocabularies()[0], pages=3)
    config.write_text("batch_size = 3\nwarmup_steps = 10\naugment = false\n")
    run("build", papers, "-o", dataset, "--split", "train", "--workers", 1)
    options = ("--preset", "tiny", "--config", config, "--max-steps", 120, "--validation", dataset / "train.jsonl")
    assert "validation edit distance: all 0.000" in run("train", dataset, "-o", model, *options).stderr
    run("convert", dataset, "-m", model, "-o", out)
    scores = json.loads(run("evaluate", out / "predictions.jsonl", dataset, "--json").stdout)
    assert scores["all"]["edit_distance"] == 0
    assert len({row["markdown"] for row in rows(out / "predictions.jsonl")}) == 3
    logs = EventAccumulator(str(model / "logs")).Reload()
    assert logs.Scalars("train/loss")[0].value > 20 * logs.Scalars("train/loss")[-1].value
    assert [(event.step, event.value) for event in logs.Scalars("text/f1")] == [(120, 1)]


def test_a_batch_is_padded_to_its_longest_label_and_only_its_input_is_perturbed(pairs, tmp_path):
    config = Config(preset="tiny", perturbation=0.9)
    learner = make_learner(config, None, None, tmp_path)
    batch = Batches([training_source(pairs)], Plan([range(1, 7)], None, 6, 0), learner, config)[0]
    labels, inputs = batch["labels"], batch["decoder_input_ids"]
    assert labels.shape == inputs.shape == (6, max(map(len, LABELS)) + 1)
    assert [learner.tokenizer.decode(row[row != IGNORED]) for row in labels] == [f"{label}</s>" for label in LABELS]
    assert (inputs[:, 0] == learner.tokenizer.bos_token_id).all()
    assert (inputs[:, 1:] > 3).all()
    assert 0.1 < (inputs[:, 1:] != labels[:, :-1])[labels[:, 1:] != IGNORED].float().mean() < 0.9


def test_a_page_moves_within_its_padding_and_is_otherwise_what_convert_shows(tmp_path):
    collate = make_learner(Config(preset="tiny"), None, None, tmp_path).collator
    [centred] = new_nougat(PRESETS["tiny"]).pixels([image := page_image("A wide line")])
    moved = collate([image] * 8, torch.zeros(8, 1), np.random.default_rng(0))["pixel_values"]
    lit = [page[0].amax(dim=1) > page[0].min() for page in moved]
    assert len({int(rows.nonzero()[0]) for rows in lit}) > 4
    for page, places in zip(moved, lit, strict=True):
        assert torch.equal(page[:, places], centred[:, centred[0].amax(dim=1) > centred[0].min()])


def test_the_loss_is_the_same_however_a_step_is_divided(pairs, tmp_path):
    plain = TINY | {"batch_size": 6, "augment": False, "perturbation": 0, "log_every": 1}
    ways = [
        {"micro_batch_size": 1},
        {"micro_batch_size": 6},
        {"gradient_checkpointing": True},
        {"precision": "bfloat16", "max_steps": 1},
    ]
    unpadded, padded, recomputed, mixed = (
        [
            value
            for row in train([pairs], tmp_path / str(number), plain | way).history
            if "loss" in row
            for value in (row["loss"], row["grad_norm"])
        ]
        for number, way in enumerate(ways)
    )
    assert len(unpadded) == 4
    assert padded == pytest.approx(unpadded, rel=1e-3)
    assert recomputed == pytest.approx(unpadded, rel=1e-3)
    assert unpadded[:2] != mixed == pytest.approx(unpadded[:2], rel=0.05)


def test_long_and_broken_pairs_are_counted_and_named(tmp_path):
    pairs = save_pairs(tmp_path / "pairs", [*LABELS, "x" * 1024, "x" * 1023, "", "Lost"])
    (pairs / "0.png").write_bytes((pairs / "0.png").read_bytes()[:300])
    (pairs / "1.mmd").unlink()
    (pairs / "2.mmd").write_bytes(b"caf\xe9")
    (pairs / "9.png").unlink()
    Image.new("L", (50, 50), "white").save(pairs / "blank.png")
    (pairs / "blank.mmd").touch()
    train([pairs], tmp_path / "run", TINY | {"max_steps": None, "epochs": 1}, report=(said := []).append)
    assert f"{pairs}: 5 pages to train on; left out: 5 broken, 1 too long" in said
    assert said[-1].startswith("2 steps")
    assert [row["message"].removeprefix(f"{pairs}/")[:36] for row in rows(tmp_path / "run" / "left-out.jsonl")] == [
        "0.png: not a PNG, JPEG or TIFF image",
        "1.png: no .mmd file of the same name",
        "2.mmd: not UTF-8 at byte 3; save it ",
        "6.png: its label has 1,025 tokens, o",
        "8.png: its label is empty, and the p",
        "9.mmd: no image of the same name",
    ]


def test_the_best_and_the_last_checkpoints_are_kept(pairs, tmp_path, monkeypatch):
    distances = iter([0.5, 0.2, 0.4, 0.3])
    monkeypatch.setattr(training, "validate", lambda *_: {"all/edit_distance": next(distances)})
    for steps in (3, 4):
        settings = TINY | {"max_steps": steps, "checkpoint_every": 1}
        assert train([pairs], folder := tmp_path / "run", settings, validation=[pairs]).best_step == 2
    assert sorted(path.name for path in (folder / "checkpoints").iterdir()) == ["checkpoint-2", "checkpoint-4"]
    assert largest_difference(folder, folder / "checkpoints" / "checkpoint-2" / "model") == 0
    assert largest_difference(folder / "best", folder) == 0 < largest_difference(folder / "last", folder)


def test_a_preset_with_a_vocabulary_learns_its_tokenizer(pairs, tmp_path, monkeypatch):
    monkeypatch.setitem(PRESETS, "small", replace(PRESETS["tiny"], vocabulary=262))
    train([pairs, pairs], tmp_path / "run", QUICK | {"max_steps": 1, "weights": [3, 1]})
    model = load_model(tmp_path / "run", "cpu", "float32")
    assert len(model.tokenizer) == model.network.config.decoder.vocab_size == 262


def test_a_pretrained_swin_with_more_blocks_and_another_window(tmp_path):
    shape = {"embed_dim": 8, "num_heads": [2, 2]}
    swin = transformers.SwinForImageClassification(transformers.SwinConfig(depths=[2, 4], window_size=12, **shape))
    for name, weight in swin.named_parameters():
        weight.data.fill_(2 if "bias_table" in name else 3)
    swin.save_pretrained(tmp_path)
    encoder = transformers.DonutSwinModel(transformers.DonutSwinConfig(depths=[2, 2], **shape))
    load_encoder(encoder, str(tmp_path))
    for name, weight in encoder.named_parameters():
        assert weight.allclose(torch.tensor(2.0 if "bias_table" in name else 3.0))
    with pytest.raises(TorroneError, match="not a Swin encoder that fits the preset"):
        load_encoder(new_nougat(PRESETS["tiny"]).network.encoder, str(tmp_path))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"weights": [1, 2]}, "2 weights for 1 dataset"),
        ({"lora_rank": 4}, "`lora_rank` is for image-text models"),
        ({"max_label_tokens": 2}, "none of its pages can be used"),
        ({"learning_rate": 1e12, "max_steps": 3}, "the weights overflowed"),
    ],
)
def test_a_run_that_cannot_work_says_why_and_leaves_no_model(pairs, tmp_path, settings, cause):
    with pytest.raises(TorroneError, match=cause):
        train([pairs], tmp_path / "run", TINY | settings)
    assert not list(tmp_path.rglob("*.safetensors"))


def test_a_folder_of_other_files_is_not_written_to(pairs):
    assert "it exists and is not a run" in run("train", pairs, "-o", pairs, "--preset", "tiny", status=2).stderr
    assert len(list(pairs.iterdir())) == 2 * len(LABELS)
