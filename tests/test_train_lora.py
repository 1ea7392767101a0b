"""Fine-tuning the default model's architecture, made tiny."""

import shutil

import pytest
import torch
from safetensors.torch import load_file
from test_model_families import image_text_folder  # noqa: F401
from training import LABELS, QUICK, largest_difference, save_pairs

from model.families.loading import load_model
from model.interface import Dialect
from model.training.sources import training_source
from model.training.tokenizer import Encoder, extend_tokenizer, load_tokenizer
from model.training.train import train


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return save_pairs(tmp_path_factory.mktemp("data") / "pairs", [LABELS[2], "हिन्दी हिन्दी <image> and a longer label"])


@pytest.fixture(scope="module")
def settings(image_text_folder):  # noqa: F811
    plain = {"augment": False, "perturbation": 0, "log_every": 1, "schedule": "exponential", "learning_rate": 0.01}
    return QUICK | plain | {"model": str(image_text_folder), "batch_size": 2, "max_steps": 3, "longest_edge": 192}


@pytest.fixture(scope="module")
def tuned(pairs, settings):
    history = train([pairs], folder := pairs.parent / "run", settings, validation=[pairs]).history
    return folder, history


def changed_weights(start, end):
    before, after = (load_file(f"{folder}/model.safetensors") for folder in (start, end))
    assert before.keys() == after.keys()
    return {name: (before[name], after[name]) for name in before if not torch.equal(before[name], after[name])}


def test_the_run_is_a_plain_model_that_writes_markup(tuned, settings):
    folder, history = tuned
    model = load_model(folder, "cpu", "float32")
    assert (model.traits.dialect, model.processor.image_processor.size["longest_edge"]) == (Dialect.MARKUP, 192)
    changed = changed_weights(settings["model"], folder)
    assert len(changed) == 2 * 7
    assert all(".text_model.layers." in name for name in changed)
    assert any("math/edit_distance" in row for row in history)


def test_the_loss_is_that_of_the_label_alone_after_the_prompt_of_convert(tuned, pairs, settings, tmp_path):
    """The merged model, given each page alone, must have the loss that the next step reports."""
    model, source = load_model(tuned[0], "cpu", "float32"), training_source(pairs)
    total = tokens = 0
    for sample in (source[0], source[1]):
        inputs, label = model.inputs([sample.image()]), torch.tensor([Encoder(model.processor.tokenizer)(sample.label)])
        assert int(label[0, -1]) in model.traits.stop_tokens
        prompt = inputs.pop("input_ids")
        del inputs["attention_mask"]
        labels = torch.cat([torch.full_like(prompt, -100), label], dim=1)
        total += model.network(torch.cat([prompt, label], dim=1), labels=labels, **inputs).loss.item() * label.numel()
        tokens += label.numel()
    folder = shutil.copytree(tuned[0], tmp_path / "run", symlinks=True)
    longer = settings | {"max_steps": 4, "gradient_checkpointing": True}
    losses = [row["loss"] for row in train([pairs], folder, longer, validation=[pairs]).history if "loss" in row]
    assert losses[3] == pytest.approx(total / tokens, rel=1e-4)
    assert losses[3] < losses[0]


def test_the_encoders_cache_changes_nothing(tuned, pairs, settings, tmp_path):
    train([pairs], tmp_path, settings | {"cache_encoder": True})
    assert len(list((tmp_path / "cache").iterdir())) == 2
    assert largest_difference(tmp_path, tuned[0]) < 1e-4


def test_new_tokens_are_trained_in_full(pairs, settings, tmp_path):
    base = load_tokenizer(settings["model"])
    extend_tokenizer(base, ["zqzq", "zqzq"], 2).save_pretrained(tmp_path / "tokenizer")
    train([pairs], tmp_path / "run", settings | {"tokenizer": str(tmp_path / "tokenizer"), "max_steps": 1})
    [(before, after)] = (
        pair for name, pair in changed_weights(settings["model"], tmp_path / "run").items() if "embed" in name
    )
    assert torch.equal(before, after[: len(before)])
    tokenizer = load_model(tmp_path / "run", "cpu", "float32").processor.tokenizer
    assert len(after) == len(tokenizer) == len(base) + 2
    pieces = base.backend_tokenizer.model.tokenize(tokenizer.convert_ids_to_tokens(len(base)))
    moved = after[len(base)] - before[[piece.id for piece in pieces]].mean(dim=0)
    assert 0.005 < moved.abs().max() < 0.02
