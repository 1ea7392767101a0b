"""The settings of a run. The commands import this for their help, so it stays light."""

import math
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from dataset_builder.errors import TorroneError

PresetName = Literal["tiny", "small", "base"]
Count = Annotated[int, Meta(ge=1, lt=2**31)]
Whole = Annotated[int, Meta(ge=0, lt=2**31)]
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0, le=1e12)]


class Augmentation(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The probability of each change to a page's image. The defaults are the Nougat paper's."""

    bitmap: Share = 0.05
    erosion_or_dilation: Share = 0.02
    shear: Share = 0.03
    shift_scale_rotate: Share = 0.03
    grid_distortion: Share = 0.04
    elastic: Share = 0.04
    brightness_contrast: Share = 0.03
    jpeg: Share = 0.07
    noise: Share = 0.08
    blur: Share = 0.03


class Config(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are the Nougat paper's recipe. docs/training-settings.md describes each key."""

    preset: PresetName | None = None
    model: str | None = None
    encoder: str | None = None
    tokenizer: str | None = None

    weights: tuple[Positive, ...] | None = None
    max_label_tokens: Count | None = None
    augment: bool = True
    augmentation: Augmentation = Augmentation()
    perturbation: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    seed: Whole = 0

    epochs: Positive = 3
    max_steps: Count | None = None
    batch_size: Count = 192
    micro_batch_size: Count = 2
    learning_rate: Positive = 5e-5
    final_learning_rate: Share = 7.5e-6
    schedule: Literal["exponential", "cosine"] = "exponential"
    decay: Share = 0.9996
    decay_every: Count = 15
    warmup_steps: Whole = 0
    weight_decay: Share = 0.01
    adam_beta2: Annotated[float, Meta(ge=0, lt=1)] = 0.999
    clip_norm: Positive = 0.5

    lora_rank: Count = 16
    lora_alpha: Count = 32
    longest_edge: Annotated[int, Meta(ge=1, le=4096)] | None = None
    cache_encoder: bool = False

    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    gradient_checkpointing: bool = False
    workers: Whole | None = None
    log_every: Count = 10
    checkpoint_every: Count = 1000
    validation_pages: Whole = 100

    def learning_rate_at(self, step: int, steps: int) -> float:
        """For the update that follows `step` others, in a run of `steps`."""
        peak, final = self.learning_rate, min(self.final_learning_rate, self.learning_rate)
        if step < self.warmup_steps:
            return peak * (step + 1) / self.warmup_steps
        step -= self.warmup_steps
        if self.schedule == "cosine":
            return final + (peak - final) * (1 + math.cos(math.pi * step / max(1, steps - self.warmup_steps))) / 2
        return max(final, peak * self.decay ** (step // self.decay_every))


MAY_CHANGE = {"epochs", "max_steps", "device", "gradient_checkpointing", "workers", "log_every", "checkpoint_every"}
"""The keys that may differ when a run goes on."""
MAY_MOVE = {"model", "tokenizer"}
"""Paths whose content is compared instead."""
NEW_TOKENS, ADDED_TOKENS = 50_000, 2_000
"""The most that a new tokenizer has, and that an extension adds, by default."""
IMAGE_TEXT_ONLY = ("lora_rank", "lora_alpha", "longest_edge", "cache_encoder")

_SHORT_RUN = {"schedule": "cosine", "adam_beta2": 0.98}
TINY_RECIPE = _SHORT_RUN | {"learning_rate": 1e-3, "warmup_steps": 100, "batch_size": 16, "micro_batch_size": 16}
LORA_RECIPE = _SHORT_RUN | {
    "learning_rate": 3e-4,
    "warmup_steps": 10,
    "batch_size": 8,
    "micro_batch_size": 1,
    "checkpoint_every": 100,
    "validation_pages": 10,
}


def read_settings(path: str | PathLike[str]) -> dict[str, Any]:
    """The keys that a TOML file sets, checked."""
    try:
        settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        make_config(settings)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise TorroneError(f"{path}: not a TOML file in UTF-8 ({error})") from error
    except TorroneError as error:
        raise TorroneError(f"{path}: {error}") from error
    return settings


def make_config(settings: Mapping[str, Any]) -> Config:
    if unknown := sorted(set(settings) - set(Config.__struct_fields__)):
        similar = "".join(
            f"; did you mean `{key}`?" for key in get_close_matches(unknown[0], Config.__struct_fields__, 1)
        )
        raise TorroneError(f"unknown key `{unknown[0]}`{similar}")
    try:
        config = msgspec.convert(settings, Config)
    except msgspec.ValidationError as error:
        raise TorroneError(str(error).replace("`$.", "`")) from error
    if config.model and (config.preset or config.encoder):
        raise TorroneError("start from a model, or from a preset and its encoder, not from both")
    if config.cache_encoder and config.augment:
        raise TorroneError("`cache_encoder` needs `augment = false`, since a cached page never changes")
    return config
