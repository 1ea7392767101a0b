"""The steps of any other image-text decoder, through transformers' own code, page by page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor

from model.interface import Feed, Opening


@dataclass(slots=True)
class _Page:
    inputs: dict[str, Tensor]
    fed: list[int]
    cache: Any = None


class StockBatch:
    def __init__(self, network: Any, inputs: Callable[[Sequence[Image]], dict[str, Tensor]]) -> None:
        self._network, self._inputs = network, inputs
        self._pages: dict[int, _Page] = {}

    def open(self, slot: int, image: Image) -> Opening:
        self._pages[slot] = page = _Page(self._inputs([image]), [])
        prompt = page.inputs["input_ids"][0].tolist()
        return Opening(prompt[-1], self._network.config.get_text_config().max_position_embeddings - len(prompt))

    def feed(self, feeds: Sequence[Feed]) -> Tensor:
        return torch.cat([self._feed(self._pages[each.slot], each) for each in feeds])

    def _feed(self, page: _Page, feed: Feed) -> Tensor:
        if feed.position < len(page.fed):
            # Not every kind of cache can be cut back, so the page is read again.
            page.cache = None
        page.fed[feed.position :] = feed.tokens
        prompt = page.inputs["input_ids"]
        if page.cache is None:
            # What else is given for each token of the prompt says that its last one is text, like those after it.
            inputs = {
                name: torch.cat([value, value[:, -1:].expand(-1, len(page.fed) - 1)], 1)
                if value.shape == prompt.shape
                else value
                for name, value in page.inputs.items()
            }
            inputs["input_ids"][0, -len(page.fed) :] = prompt.new_tensor(page.fed)
        else:
            inputs = {"input_ids": prompt.new_tensor([feed.tokens])}
        output = self._network(**inputs, cache=page.cache, use_cache=True, logits_to_keep=len(feed.tokens))
        page.cache = output.cache
        logits: Tensor = output.logits[0]
        return logits
