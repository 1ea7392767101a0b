"""Nougat's network: a Swin encoder and an mBART decoder, which writes markup."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor
from transformers import NougatImageProcessorPil, PreTrainedModel, PreTrainedTokenizerBase

from model.families.interface import Dialect, Traits

_DPI = 96
_BATCH_SIZE = 4
_MOST_ELONGATED = 100


class NougatModel:
    def __init__(
        self, network: PreTrainedModel, image_processor: NougatImageProcessorPil, tokenizer: PreTrainedTokenizerBase
    ) -> None:
        self.network = network
        self.image_processor = image_processor
        self.tokenizer = tokenizer
        stops = frozenset([tokenizer.eos_token_id])
        self.traits = Traits(Dialect.MARKUP, _DPI, _BATCH_SIZE, stops, (tokenizer.unk_token_id,))

    def pixels(self, images: Sequence[Image]) -> Tensor:
        """What the encoder sees of the pages."""
        cropped = [self._cropped(image) for image in images]
        inputs = self.image_processor.preprocess(
            cropped, do_crop_margin=False, input_data_format="channels_first", return_tensors="pt"
        )
        pixels: Tensor = inputs["pixel_values"]
        return pixels.to(self.network.device, self.network.dtype)

    def _cropped(self, image: Image) -> np.ndarray:
        pixels = np.asarray(image).transpose(2, 0, 1)
        if self.image_processor.do_crop_margin:
            pixels = self.image_processor.crop_margin(pixels)
        # The processor would blow a page with one thin rule up to gigabytes, and then shrink it to no width at all.
        least = max(pixels.shape[1:]) // _MOST_ELONGATED
        return np.pad(pixels, [(0, 0), *((0, max(0, least - side)) for side in pixels.shape[1:])], constant_values=255)

    def start(self, images: Sequence[Image]) -> _Batch:
        return _Batch(self.network, self.pixels(images), self.tokenizer.bos_token_id)

    def text(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(tokens), skip_special_tokens=True, clean_up_tokenization_spaces=False))

    def save(self, folder: str | PathLike[str]) -> None:
        """In the standard transformers layout."""
        for part in (self.network, self.image_processor, self.tokenizer):
            part.save_pretrained(str(folder))


class _Batch:
    logits: Tensor
    room: Sequence[int]

    def __init__(self, network: PreTrainedModel, pixels: Tensor, first_token: int) -> None:
        self._network = network
        self._seen = network.get_encoder()(pixels).last_hidden_state
        self._cache: Any = None
        self.room = [network.config.decoder.max_position_embeddings] * len(pixels)
        self.feed(torch.full((len(pixels), 1), first_token, device=pixels.device))

    def feed(self, tokens: Tensor) -> None:
        output = self._network(
            encoder_outputs=(self._seen,), decoder_input_ids=tokens, cache=self._cache, use_cache=True
        )
        self._cache, self.logits = output.cache, output.logits[:, -1]

    def keep(self, rows: Tensor) -> None:
        self._seen = self._seen[rows]
        self._cache.batch_select_indices(rows)
