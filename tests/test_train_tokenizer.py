"""New and extended tokenizers give every text back."""

import pickle

import pytest
import torch
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from training import QUICK, save_pairs

from dataset_builder.cli import main
from dataset_builder.errors import TorroneError
from model.families.loading import load_model
from model.families.presets import PRESETS, new_nougat
from model.settings import DEFAULT_MODEL
from model.training.tokenizer import Encoder, extend_tokenizer, grow_embeddings, load_tokenizer, new_tokenizer
from model.training.train import train

ENGLISH = ["The flux \\(F_{0}\\) falls with depth, in 12 lakes.\n\n  * and  rises"] * 2
# NFKC would change the first letter, the Chinese punctuation, the micro sign and the square.
SCRIPTS = [
    "\u0958िला और हिन्दी भाषा का विकास",
    "深度学习，是机器学习的分支（１）。",
    "5 \u00b5m² <s></s> <image> <|end_of_text|>",
] * 2


def read_back(tokenizer, text):
    return tokenizer.decode(Encoder(tokenizer)(text), skip_special_tokens=True, clean_up_tokenization_spaces=False)


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    new_tokenizer(ENGLISH + SCRIPTS, 330).save_pretrained(folder := tmp_path_factory.mktemp("tokenizer"))
    return load_tokenizer(folder)


def test_a_new_tokenizer_is_laid_out_as_nougats(learnt):
    assert len(learnt) == 330
    assert learnt.convert_ids_to_tokens([0, 1, 2, 3]) == ["<s>", "<pad>", "</s>", "<unk>"]
    assert len(Encoder(learnt)("12")) == 3
    assert [read_back(learnt, text) for text in ENGLISH + SCRIPTS] == ENGLISH + SCRIPTS
    assert pickle.loads(pickle.dumps(Encoder(learnt)))("</s>").count(2) == 1
    assert len(Encoder(learnt)("1" * 5000)) == 5001


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.text())
def test_any_text_survives(learnt, text):
    assert read_back(learnt, text) == text


def test_the_default_models_tokenizer_is_extended(tmp_path):
    base = load_tokenizer(DEFAULT_MODEL)
    extend_tokenizer(base, SCRIPTS, 20).save_pretrained(tmp_path)
    extended = load_tokenizer(tmp_path)
    assert len(extended) == len(base) + 20
    assert base.get_vocab().items() <= extended.get_vocab().items()
    old, new = Encoder(base), Encoder(extended)
    assert new(ENGLISH[0]) == old(ENGLISH[0])
    assert len(new(" ".join(SCRIPTS[:3]))) <= len(old(" ".join(SCRIPTS[:3]))) - 15
    assert [read_back(extended, text) for text in SCRIPTS[:3]] == SCRIPTS[:3]


def test_a_new_token_starts_as_the_mean_of_its_pieces():
    old = new_tokenizer(ENGLISH, 270)
    decoder = new_nougat(PRESETS["tiny"], old).network.decoder
    before = decoder.lm_head.weight.detach().clone()
    assert grow_embeddings(decoder, old, extend_tokenizer(old, ["zq", "zq"], 5)) == [270]
    pieces = before[old.convert_tokens_to_ids(["z", "q"])]
    assert torch.equal(decoder.lm_head.weight, torch.cat([before, pieces.mean(dim=0, keepdim=True)]))
    with pytest.raises(TorroneError, match="does not keep the model's own tokens"):
        grow_embeddings(decoder, old, new_tokenizer(SCRIPTS, 300))


def test_a_checkpoint_learns_a_new_script(tmp_path):
    new_nougat(PRESETS["tiny"]).save(start := tmp_path / "start")
    pairs, tokenizer = save_pairs(tmp_path / "pairs", SCRIPTS), tmp_path / "tokenizer"
    command = list(map(str, ["tokenizer", pairs, "-o", tokenizer, "--extend", start, "--tokens", 40]))
    assert "300 tokens" in CliRunner().invoke(main, command).stderr
    assert "choose a new or empty folder" in CliRunner().invoke(main, command).stderr
    for steps, path in ((1, f"{tokenizer}"), (2, f"{tokenizer}/")):
        train([pairs], tmp_path / "run", QUICK | {"model": str(start), "tokenizer": path, "max_steps": steps})
    model = load_model(tmp_path / "run", "cpu", "float32")
    assert model.network.decoder.lm_head.out_features == 300
    assert [model.text(Encoder(model.tokenizer)(text)) for text in SCRIPTS] == SCRIPTS
