"""What training needs from a model of either family: its batches, its loss, and a copy that `convert` can run."""

from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol

import torch
from numpy.random import Generator
from PIL.Image import Image
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from model.families.nougat import NougatModel
from model.interface import PageModel

IGNORED = -100
"""In `labels`, a place that has no loss."""


class Collator(Protocol):
    """It runs in the loader's workers, so it holds no network."""

    def __call__(self, images: Sequence[Image], written: Tensor, rng: Generator) -> dict[str, Any]:
        """The network's inputs. `written` has the labels without their last tokens, padded on the right."""


class Learner(nn.Module):
    """The module that the Trainer optimises."""

    network: Any
    tokenizer: PreTrainedTokenizerBase
    collator: Collator

    def forward(self, labels: Tensor, num_items_in_batch: Tensor, **inputs: Any) -> dict[str, Tensor]:
        """Every real token of a step weighs the same, however the step is divided among batches and processes."""
        logits = self.logits(labels.shape[1], inputs).flatten(0, 1).float()
        total = nn.functional.cross_entropy(logits, labels.flatten(), ignore_index=IGNORED, reduction="sum")
        return {"loss": total / num_items_in_batch}

    def trained_weights(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def logits(self, length: int, inputs: dict[str, Any]) -> Tensor:
        """For the label's places only."""
        raise NotImplementedError

    def room(self) -> int:
        """The most tokens that a label may have."""
        raise NotImplementedError

    def snapshot(self, dtype: torch.dtype) -> PageModel:
        """A copy of the model as it is now."""
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        """In the standard transformers layout."""
        raise NotImplementedError


def without_network[Model](model: Model) -> Model:
    """A model that can only prepare its inputs, and does so on the CPU."""
    light: Any = copy(model)
    light.network = SimpleNamespace(device=torch.device("cpu"), dtype=torch.float32)
    return light  # type: ignore[no-any-return]


class NougatLearner(Learner):
    def __init__(self, model: NougatModel, move_pages: bool) -> None:
        super().__init__()
        self.network, self.tokenizer, self._image_processor = model.network, model.tokenizer, model.image_processor
        self.collator = _NougatCollator(without_network(model), model.tokenizer.bos_token_id, move_pages)

    def logits(self, length: int, inputs: dict[str, Any]) -> Tensor:
        # The padding comes last, where the causal mask already hides it.
        logits: Tensor = self.network(**inputs, use_cache=False).logits
        return logits

    def room(self) -> int:
        return int(self.network.config.decoder.max_position_embeddings)

    def snapshot(self, dtype: torch.dtype) -> NougatModel:
        return NougatModel(deepcopy(self.network).to(dtype).eval(), self._image_processor, self.tokenizer)

    def save(self, folder: Path) -> None:
        NougatModel(self.network, self._image_processor, self.tokenizer).save(folder)


@dataclass(frozen=True)
class _NougatCollator:
    model: NougatModel
    first_token: int
    move_pages: bool

    def __call__(self, images: Sequence[Image], written: Tensor, rng: Generator) -> dict[str, Any]:
        pixels = self.model.pixels(images)
        if self.move_pages:
            pixels = torch.stack([self._moved(page, rng) for page in pixels])
        return {"pixel_values": pixels, "decoder_input_ids": nn.functional.pad(written, (1, 0), value=self.first_token)}

    def _moved(self, page: Tensor, rng: Generator) -> Tensor:
        """To a random place within its black padding."""
        lit = (page > page.amin(dim=(1, 2), keepdim=True)).any(dim=0)
        if not lit.any():
            return page
        places = (lit.any(dim=1).nonzero(), lit.any(dim=0).nonzero())
        shifts = [
            int(rng.integers(-int(at[0]), side - int(at[-1]))) for at, side in zip(places, lit.shape, strict=True)
        ]
        return page.roll(shifts, dims=(1, 2))
