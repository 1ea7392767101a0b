"""The model that a run starts from, and the recipe that suits it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from dataset_builder.errors import TorroneError
from model.families.checkpoint import find_checkpoint
from model.families.image_text import ImageTextModel
from model.families.loading import load_model
from model.families.nougat import NougatModel
from model.families.presets import PRESETS, byte_tokenizer, new_nougat
from model.training.config import IMAGE_TEXT_ONLY, LORA_RECIPE, TINY_RECIPE, Config, make_config
from model.training.learners import Learner, NougatLearner
from model.training.tokenizer import exact, grow_embeddings, load_tokenizer

DEFAULT_PRESET = "small"
_FIRST_WEIGHT = "embeddings.patch_embeddings.projection.weight"

Checkpoint = NougatModel | ImageTextModel


def choose_start(settings: Mapping[str, Any]) -> tuple[Config, Checkpoint | None]:
    """The settings over the defaults of their kind of run, and the model that they name, if any."""
    given = make_config(settings)
    model = load_model(given.model, "cpu", "float32") if given.model else None
    if isinstance(model, ImageTextModel):
        return make_config({**LORA_RECIPE, **settings}), model
    if unused := [key for key in IMAGE_TEXT_ONLY if key in settings]:
        raise TorroneError(f"`{unused[0]}` is for image-text models, and this run trains Nougat's network")
    if isinstance(model, NougatModel):
        return given, model
    config = make_config({**TINY_RECIPE, **settings}) if given.preset == "tiny" else given
    return msgspec.structs.replace(config, preset=config.preset or DEFAULT_PRESET), None


def make_learner(
    config: Config, model: Checkpoint | None, tokenizer: PreTrainedTokenizerBase | None, cache: Path
) -> Learner:
    torch.manual_seed(config.seed)
    if isinstance(model, ImageTextModel):
        from model.training.lora import LoraLearner

        # Not the processor's tokenizer, to which it may have added tokens that the model lacks.
        new_tokens = grow_embeddings(model.network, load_tokenizer(str(config.model)), tokenizer) if tokenizer else []
        model.processor.tokenizer = tokenizer or model.processor.tokenizer
        return LoraLearner(model, config, new_tokens, cache)
    if model is None:
        preset = replace(PRESETS[str(config.preset)], vocabulary=None)
        model = new_nougat(preset, tokenizer or byte_tokenizer())
        if config.encoder:
            load_encoder(model.network.get_encoder(), config.encoder)
    elif tokenizer:
        grow_embeddings(model.network.decoder, model.tokenizer, tokenizer)
    tokenizer = exact(tokenizer or model.tokenizer)
    if tokenizer.bos_token_id is None or tokenizer.eos_token_id is None or tokenizer.unk_token_id is None:
        raise TorroneError(f"{tokenizer.name_or_path}: Nougat's network needs tokens for start, end and unknown")
    return NougatLearner(NougatModel(model.network, model.image_processor, tokenizer), config.augment)


def load_encoder(encoder: PreTrainedModel, name: str) -> None:
    """From a Swin classifier, or from the encoder of a Donut or Nougat. Blocks beyond the preset's are dropped."""
    saved = {
        key: weight for file in find_checkpoint(name).glob("*.safetensors") for key, weight in load_file(file).items()
    }
    prefix = next((key.removesuffix(_FIRST_WEIGHT) for key in saved if key.endswith(_FIRST_WEIGHT)), "")
    for key, weight in encoder.named_parameters():
        found = saved.get(prefix + key)
        if found is not None and key.endswith("relative_position_bias_table"):
            found = _for_window(found, encoder.config.window_size)
        if found is None or found.shape != weight.shape:
            problem = "is missing" if found is None else f"is {list(found.shape)}, not {list(weight.shape)}"
            raise TorroneError(f"{name}: not a Swin encoder that fits the preset; {key} {problem}")
        with torch.no_grad():
            weight.copy_(found)


def _for_window(biases: Tensor, window: int) -> Tensor:
    """A table has a row for each offset between two places of a window, and a column for each head."""
    side = round(len(biases) ** 0.5)
    grid = biases.float().T.reshape(1, -1, side, side)
    return nn.functional.interpolate(grid, 2 * window - 1, mode="bicubic")[0].flatten(1).T
