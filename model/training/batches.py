"""Turn the plan's pages into tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from dataset_builder.errors import TorroneError
from model.training.augment import augment, perturb
from model.training.config import Config
from model.training.learners import IGNORED, Learner
from model.training.plan import Plan
from model.training.sources import Source
from model.training.tokenizer import Encoder, ordinary_tokens

_FAILURE = "failure"
"""The only key of a batch that could not be read. A worker's exception would arrive wrapped in its traceback."""


class Batches(Dataset[dict[str, Any]]):
    """Every random choice is seeded by the batch's number, so no worker, process or restart changes it."""

    def __init__(self, sources: Sequence[Source], plan: Plan, learner: Learner, config: Config) -> None:
        self._sources, self._plan, self._config = sources, plan, config
        self._collate, self._encode = learner.collator, Encoder(learner.tokenizer)
        self._ordinary = ordinary_tokens(learner.tokenizer)

    def __getitem__(self, number: int) -> dict[str, Any]:
        config, rng = self._config, np.random.default_rng([self._config.seed, 2, number])
        try:
            samples = [self._sources[draw.source][draw.position] for draw in self._plan.batch(number)]
            images = [sample.image() for sample in samples]
        except TorroneError as error:
            return {_FAILURE: f"{error}. It could be read when the run began; put it back, and run this again"}
        if config.augment:
            images = [augment(image, config.augmentation, rng) for image in images]
        labels = [self._encode(sample.label) for sample in samples]
        written = [perturb(label[:-1], self._ordinary, config.perturbation, rng) for label in labels]
        return self._collate(images, _padded(written, self._ordinary[0]), rng) | {"labels": _padded(labels, IGNORED)}


def readable(batch: dict[str, Any]) -> dict[str, Any]:
    if _FAILURE in batch:
        raise TorroneError(batch[_FAILURE])
    return batch


def _padded(rows: Sequence[Sequence[int]], filler: int) -> torch.Tensor:
    return pad_sequence([torch.tensor(row, dtype=torch.long) for row in rows], batch_first=True, padding_value=filler)
