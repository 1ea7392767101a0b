"""Greedy decoding of several pages at once. Each ends on its own, and leaves its place to the next."""

import math
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import torch
from torch import Tensor

from model.drafts import Drafter
from model.inputs.files import Scan
from model.interface import Feed, PageModel
from model.repetition import LONGEST_PERIOD, LoopWatch
from model.results import Status, Transcript
from model.settings import Checks

RETRY_PENALTY = 1.2
"""What a retry divides the logit of a recent token by."""
_LEAST_CHANCE_ALONE = 0.3
_LEAST_CHANCE_IN_COMPANY = 0.5
"""What a drafted token needs to be worth its arithmetic. Alone, a page has some to spare while weights are fetched."""
_MOST_DRAFTING_ON_GPU = 8
"""Drafting for more pages takes longer than the steps that it saves."""
_PREPARING_THREADS = 8
_PREPARING_STEPS = 48
"""How long a GPU goes on without a page that is being prepared. Counted in steps, so that every run is the same."""


@dataclass(slots=True)
class _Row[Key]:
    """One page's decoding."""

    key: Key
    limit: int
    watch: LoopWatch | None
    drafter: Drafter | None
    opening_token: int = 0
    followed: int = 0
    """The number of tokens that the drafter has been told."""
    tokens: list[int] = field(default_factory=list)
    """Without the closing token."""
    good_part: int | None = None
    """Once it has looped, the number of tokens up to the end of the loop's first round."""


@dataclass(frozen=True, slots=True)
class Decoded:
    tokens: list[int]
    status: Status
    retried: bool

    def transcript(self, model: PageModel) -> Transcript:
        return Transcript(model.text(self.tokens), self.status, len(self.tokens), self.retried)


class Decoder[Key]:
    """Holds up to `size` pages. Drafts and batch mates change a page's tokens only where two scores all but tie."""

    def __init__(self, model: PageModel, size: int) -> None:
        self._model, self._size = model, size
        self._batch = model.batch(size)
        self._piece = cache(lambda token: model.text([token]))
        self._rows: dict[int, _Row[Key]] = {}
        self._steps = 0
        self._preparing = ThreadPoolExecutor(_PREPARING_THREADS)
        self._arriving: deque[tuple[int, _Row[Key], Future[Any]]] = deque()
        """Pages that are being prepared, each with the step at which it joins the others."""

    def __len__(self) -> int:
        return len(self._rows) + len(self._arriving)

    @torch.inference_mode()
    def add(self, key: Key, scan: Scan, checks: Checks) -> None:
        row = _Row(
            key,
            checks.max_tokens or sys.maxsize,
            LoopWatch() if checks.loops else None,
            Drafter(self._model, scan.text_layer, self._piece) if self._model.traits.drafts else None,
        )
        if not self._model.traits.on_gpu:
            self._open(row, self._model.prepare(scan.image))
            return
        prepared = self._preparing.submit(self._model.prepare, scan.image)
        self._arriving.append((self._steps + _PREPARING_STEPS, row, prepared))
        if len(self._arriving) > _PREPARING_THREADS:
            self._admit()

    def _admit(self) -> None:
        _, row, prepared = self._arriving.popleft()
        self._open(row, prepared.result())

    def _open(self, row: _Row[Key], page: Any) -> None:
        slot = min(set(range(self._size)) - self._rows.keys())
        opening = self._batch.open(slot, page)
        row.opening_token, row.limit = opening.token, min(row.limit, opening.room)
        self._rows[slot] = row

    @torch.inference_mode()
    def step(self) -> list[tuple[Key, Decoded]]:
        """Take every open page at least one token further, and give those that have ended."""
        # With no page under way, there is nothing to do but wait.
        self._steps += 1 if any(row.tokens for row in self._rows.values()) else _PREPARING_STEPS
        while self._arriving and self._arriving[0][0] <= self._steps:
            self._admit()
        drafting = not self._model.traits.on_gpu or len(self._rows) <= _MOST_DRAFTING_ON_GPU
        feeds = [
            Feed(
                slot, len(row.tokens), (row.tokens[-1:] or [row.opening_token]) + (self._draft(row) if drafting else [])
            )
            for slot, row in sorted(self._rows.items())
        ]
        logits = self._batch.feed(feeds).float()
        for token in self._model.traits.banned_tokens:
            logits[:, token].fill_(-math.inf)
        first, ended = 0, []
        for feed in feeds:
            if (row := self._rows[feed.slot]).good_part is not None:
                _penalise(logits[first], row.tokens[-LONGEST_PERIOD:])
            first += len(feed.tokens)
        peaks, chosen = logits.max(dim=1)
        choices = iter(zip(chosen.tolist(), peaks.tolist(), strict=True))
        for feed in feeds:
            row = self._rows[feed.slot]
            if status := self._accept(row, feed, [next(choices) for _ in feed.tokens]):
                del self._rows[feed.slot]
                # Whatever a failed retry added is more of the same.
                saved = row.good_part is None or status is Status.OK
                tokens = row.tokens if saved else row.tokens[: row.good_part]
                ended.append((row.key, Decoded(tokens, status if saved else Status.LOOPING, row.good_part is not None)))
        return ended

    def _draft(self, row: _Row[Key]) -> list[int]:
        if not row.drafter:
            return []
        for token in row.tokens[row.followed :]:
            row.drafter.add(token)
        row.followed = len(row.tokens)
        least_chance = _LEAST_CHANCE_ALONE if len(self) == 1 else _LEAST_CHANCE_IN_COMPANY
        return row.drafter.draft(least_chance)[: row.limit - len(row.tokens) - 1]

    def _accept(self, row: _Row[Key], feed: Feed, choices: list[tuple[int, float]]) -> Status | None:
        """Take the model's choices for as long as it was fed them, and say how the row ends if it does."""
        for (token, peak), fed_next in zip(choices, [*feed.tokens[1:], None], strict=True):
            if not math.isfinite(peak):
                return Status.FAILED
            if token in self._model.traits.stop_tokens:
                return Status.OK
            row.tokens.append(token)
            if row.watch and (surplus := row.watch.add(self._piece(token), peak)):
                return _retry(row, surplus)
            if len(row.tokens) >= row.limit:
                return Status.TRUNCATED
            if token != fed_next:
                break
        return None


def _retry[Key](row: _Row[Key], surplus: int) -> Status | None:
    """Once, go on from the good part with a penalty on recent tokens. Drafts would only repeat the loop."""
    if row.good_part is not None:
        return Status.LOOPING
    del row.tokens[-surplus:]
    row.good_part, row.watch, row.drafter = len(row.tokens), LoopWatch(), None
    return None


def _penalise(scores: Tensor, tokens: list[int]) -> None:
    recent = scores[tokens]
    scores[tokens] = torch.where(recent > 0, recent / RETRY_PENALTY, recent * RETRY_PENALTY)


def decode(
    model: PageModel, scans: Iterable[Scan], checks: Checks, batch_size: int | None = None
) -> Iterator[tuple[int, Decoded]]:
    """Each page's position and tokens, as soon as it ends."""
    size = batch_size or model.traits.batch_size
    decoder: Decoder[int] = Decoder(model, size)
    for index, scan in enumerate(scans):
        decoder.add(index, scan, checks)
        while len(decoder) == size:
            yield from decoder.step()
    while decoder:
        yield from decoder.step()
