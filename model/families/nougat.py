"""Nougat's network: a Swin encoder and an mBART decoder, which writes markup."""

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from typing import cast

import numpy as np
from PIL.Image import Image
from torch import Tensor
from transformers import NougatImageProcessorPil, PreTrainedModel, PreTrainedTokenizerBase

from model.interface import Dialect, Traits
from model.steps.mbart import MBart, MBartBatch, mbart_shape

_DPI = 96
_USUAL_LENGTH = 1800
"""A page's patches and tokens."""
_MOST_ELONGATED = 100
_INK = 200
"""What is darker, once a page's greys are stretched from 0 to 255, is no margin."""


class NougatModel:
    def __init__(
        self, network: PreTrainedModel, image_processor: NougatImageProcessorPil, tokenizer: PreTrainedTokenizerBase
    ) -> None:
        self.network = network
        self.image_processor = image_processor
        self.tokenizer = tokenizer
        stops = frozenset([tokenizer.eos_token_id])
        batch_size = mbart_shape(network.decoder).batch_size(_USUAL_LENGTH)
        self.traits = Traits(Dialect.MARKUP, _DPI, batch_size, stops, (tokenizer.unk_token_id,))

    def pixels(self, images: Sequence[Image]) -> Tensor:
        """What the encoder sees of the pages."""
        cropped = [self._cropped(image) for image in images]
        inputs = self.image_processor.preprocess(
            cropped, do_crop_margin=False, input_data_format="channels_first", return_tensors="pt"
        )
        pixels: Tensor = inputs["pixel_values"]
        return pixels.to(self.network.device, self.network.dtype)

    def _cropped(self, image: Image) -> np.ndarray:
        pixels = np.asarray(_without_margin(image) if self.image_processor.do_crop_margin else image).transpose(2, 0, 1)
        # The processor would blow a page with one thin rule up to gigabytes, and then shrink it to no width at all.
        least = max(pixels.shape[1:]) // _MOST_ELONGATED
        return np.pad(pixels, [(0, 0), *((0, max(0, least - side)) for side in pixels.shape[1:])], constant_values=255)

    def batch(self, slots: int) -> MBartBatch:
        return MBartBatch(self._decoder, self._encode, self.tokenizer.bos_token_id, slots)

    @cached_property
    def _decoder(self) -> MBart:
        return MBart(self.network.decoder)

    def _encode(self, image: Image) -> Tensor:
        patches: Tensor = self.network.get_encoder()(self.pixels([image])).last_hidden_state[0]
        # It is there when the encoder's width is not the decoder's.
        projection = getattr(self.network, "enc_to_dec_proj", None)
        return projection(patches) if projection else patches

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def text(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(tokens), skip_special_tokens=True, clean_up_tokenization_spaces=False))

    def save(self, folder: str | PathLike[str]) -> None:
        """In the standard transformers layout."""
        for part in (self.network, self.image_processor, self.tokenizer):
            part.save_pretrained(str(folder))


def _without_margin(image: Image) -> Image:
    """Nougat's crop. The processor's own lists every dark pixel, and hands Pillow 13 numbers that it refuses."""
    grey = image.convert("L")
    darkest, lightest = cast(tuple[int, int], grey.getextrema())
    is_ink = (np.arange(256) - darkest) / max(lightest - darkest, 1) * 255 < _INK
    return image.crop(grey.point(is_ink.astype(int).tolist()).getbbox())
