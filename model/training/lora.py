"""Teach an image-text model our markup, through LoRA adapters on its language model."""

import hashlib
import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from numpy.random import Generator
from peft import LoraConfig, get_peft_model
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPooling

from dataset_builder.errors import TorroneError
from model.families.image_text import DIALECT_KEY, ImageTextModel
from model.interface import Dialect
from model.training.config import Config
from model.training.learners import Learner, without_network

_LARGEST_PAGE = (2048, 2048)


class LoraLearner(Learner):
    def __init__(self, model: ImageTextModel, config: Config, new_tokens: list[int], cache: Path) -> None:
        super().__init__()
        network: Any = model.network
        self._processor = model.processor
        self.tokenizer = self._processor.tokenizer
        if config.longest_edge:
            if "longest_edge" not in self._processor.image_processor.size:
                raise TorroneError(f"{config.model}: its image processor has no `longest_edge` to set")
            self._processor.image_processor.size["longest_edge"] = config.longest_edge
        setattr(network.config, DIALECT_KEY, str(Dialect.MARKUP))
        self._reader = without_network(ImageTextModel(network, self._processor))
        self.collator = _Collator(self._reader, config.cache_encoder)
        self._cache = cache
        decoder = set(network.get_decoder().modules()) - {network.get_output_embeddings()}
        adapters = LoraConfig(
            r=config.lora_rank,
            lora_alpha=config.lora_alpha,
            target_modules=[
                name for name, part in network.named_modules() if part in decoder and isinstance(part, nn.Linear)
            ],
            trainable_token_indices=_token_tables(network, new_tokens),
        )
        self.network = get_peft_model(network, adapters)

    def logits(self, length: int, inputs: dict[str, Any]) -> Tensor:
        if keys := inputs.pop("image_keys", None):
            pixels = {name: inputs.pop(name) for name in list(inputs) if name.startswith("pixel_")}
            seen: Any = [
                self._seen(key, {name: rows[row : row + 1] for name, rows in pixels.items()})
                for row, key in enumerate(keys)
            ]
            inputs["mm_encoder_outputs"] = {"image": BaseModelOutputWithPooling(pooler_output=seen)}
        positions = (inputs["attention_mask"].cumsum(dim=1) - 1).clamp(min=0)
        logits: Tensor = self.network(**inputs, position_ids=positions, logits_to_keep=length, use_cache=False).logits
        return logits

    @torch.no_grad()
    def _seen(self, key: str, pixels: dict[str, Tensor]) -> Tensor:
        """What the frozen encoder makes of one page, computed only once."""
        path = self._cache / f"{key}.safetensors"
        if not path.exists():
            [features] = self.network.get_image_features(**pixels, return_dict=True).pooler_output
            self._cache.mkdir(exist_ok=True)
            save_file({"features": features.contiguous()}, staged := path.with_suffix(f".{os.getpid()}"))
            staged.replace(path)
        return load_file(path)["features"].to(self.network.device)

    def room(self) -> int:
        """What the prompt of the largest page leaves."""
        prompt = self._reader.inputs([Image.new("RGB", _LARGEST_PAGE, "white")])["input_ids"]
        return int(self.network.config.get_text_config().max_position_embeddings - prompt.shape[1])

    def snapshot(self, dtype: torch.dtype) -> ImageTextModel:
        # Merging a copy, since taking the adapters out again would leave rounding errors in the weights.
        return ImageTextModel(deepcopy(self.network).merge_and_unload().to(dtype).eval(), self._processor)

    def save(self, folder: Path) -> None:
        self.snapshot(torch.float32).network.save_pretrained(folder)
        self._processor.save_pretrained(folder)


def _token_tables(network: Any, new_tokens: list[int]) -> dict[str, list[int]] | None:
    """The rows of new tokens are trained in full. peft follows a tied output table by itself."""
    tables = [network.get_input_embeddings(), network.get_output_embeddings()]
    tables = tables[:1] if tables[0].weight is tables[1].weight else tables
    return {name: new_tokens for name, part in network.named_modules() if part in tables} if new_tokens else None


@dataclass(frozen=True)
class _Collator:
    model: ImageTextModel
    cached: bool

    def __call__(self, images: Sequence[Image.Image], written: Tensor, rng: Generator) -> dict[str, Any]:
        inputs: dict[str, Any] = self.model.inputs(images)
        prompts = inputs["input_ids"].shape
        endings = {"input_ids": written, "attention_mask": torch.ones_like(written)}
        for name, rows in inputs.items():
            if rows.shape == prompts:
                inputs[name] = torch.cat([rows, endings.get(name, torch.zeros_like(written))], dim=1)
        if self.cached:
            inputs["image_keys"] = [f"{hashlib.sha256(image.tobytes()).hexdigest()}-{image.width}" for image in images]
        return inputs
