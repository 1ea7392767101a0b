"""Models that take an image and a prompt, and answer in text, such as granite-docling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor
from transformers import PreTrainedModel

from dataset_builder.export.chat import PROMPT
from model.families.interface import Dialect, Traits

DOCTAGS_PROMPT = "Convert this page to docling."
DIALECT_KEY = "torrone_dialect"
"""The entry of `config.json` by which a fine-tuned model says what it writes."""
_DOCTAGS_END = "</doctag>"
_DPI = 144


class ImageTextModel:
    def __init__(self, network: PreTrainedModel, processor: Any) -> None:
        self.network = network
        self.processor = processor
        added = processor.tokenizer.get_added_vocab()
        usual = Dialect.DOCTAGS if _DOCTAGS_END in added else Dialect.MARKDOWN
        dialect = Dialect(getattr(network.config, DIALECT_KEY, usual))
        ends = network.generation_config.eos_token_id
        stops = {
            *(ends if isinstance(ends, list) else [ends]),
            processor.tokenizer.eos_token_id,
            added.get(_DOCTAGS_END),
        }
        # A page is cut into 17 tiles, whose activations take most of a gigabyte in float32.
        batch_size = 1 if network.device.type == "cpu" else 4
        self.traits = Traits(dialect, _DPI, batch_size, frozenset(stops - {None}))
        request = DOCTAGS_PROMPT if dialect is Dialect.DOCTAGS else PROMPT
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": request}]}
        self._prompt = processor.apply_chat_template([turn], add_generation_prompt=True)

    def inputs(self, images: Sequence[Image]) -> dict[str, Tensor]:
        """The prompts with their pixels, padded on the left so that all rows end together."""
        inputs = self.processor(
            text=[self._prompt] * len(images),
            images=[[image] for image in images],
            padding=True,
            padding_side="left",
            return_tensors="pt",
        )
        return dict(inputs.to(self.network.device, self.network.dtype))

    def start(self, images: Sequence[Image]) -> _Batch:
        return _Batch(self.network, self.inputs(images))

    def text(self, tokens: Sequence[int]) -> str:
        # DocTags are special tokens.
        plain = self.traits.dialect is not Dialect.DOCTAGS
        return str(
            self.processor.tokenizer.decode(tokens, skip_special_tokens=plain, clean_up_tokenization_spaces=False)
        )


class _Batch:
    logits: Tensor
    room: Sequence[int]

    def __init__(self, network: PreTrainedModel, inputs: dict[str, Tensor]) -> None:
        self._network = network
        self._mask = inputs.pop("attention_mask")
        self._cache: Any = None
        self.room = (network.config.get_text_config().max_position_embeddings - self._mask.sum(dim=1)).tolist()
        self._forward(**inputs)

    def feed(self, tokens: Tensor) -> None:
        self._mask = torch.cat([self._mask, torch.ones_like(tokens)], dim=1)
        self._forward(tokens)

    def keep(self, rows: Tensor) -> None:
        self._mask = self._mask[rows]
        self._cache.batch_select_indices(rows)

    def _forward(self, input_ids: Tensor, **images: Tensor) -> None:
        positions = (self._mask.cumsum(dim=1) - 1).clamp(min=0)[:, -input_ids.shape[1] :]
        output = self._network(
            input_ids=input_ids,
            attention_mask=self._mask,
            position_ids=positions,
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
            **images,
        )
        self._cache, self.logits = output.cache, output.logits[:, -1]
