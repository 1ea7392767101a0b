"""Greedy decoding of several pages at once. Each ends on its own, and leaves its place to the next."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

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


@dataclass(slots=True)
class _Row[Key]:
    """One page's decoding."""

    key: Key
    opening_token: int
    limit: int
    watch: LoopWatch | None
    drafter: Drafter | None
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

    def __len__(self) -> int:
        return len(self._rows)

    @torch.inference_mode()
    def add(self, key: Key, scan: Scan, checks: Checks) -> None:
        slot = min(set(range(self._size)) - self._rows.keys())
        opening = self._batch.open(slot, scan.image)
        self._rows[slot] = _Row(
            key,
            opening.token,
            min(opening.room, checks.max_tokens or opening.room),
            LoopWatch() if checks.loops else None,
            Drafter(self._model, scan.text_layer, self._piece) if self._model.traits.drafts else None,
        )

    @torch.inference_mode()
    def step(self) -> list[tuple[Key, Decoded]]:
        """Take every page at least one token further, and give those that have ended."""
        feeds = [self._feed(slot, row) for slot, row in self._rows.items()]
        logits = self._batch.feed(feeds).float()
        logits[:, list(self._model.traits.banned_tokens)] = -math.inf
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

    def _feed(self, slot: int, row: _Row[Key]) -> Feed:
        least_chance = _LEAST_CHANCE_ALONE if len(self) == 1 else _LEAST_CHANCE_IN_COMPANY
        draft = row.drafter.draft(least_chance)[: row.limit - len(row.tokens) - 1] if row.drafter else []
        return Feed(slot, len(row.tokens), [row.tokens[-1] if row.tokens else row.opening_token, *draft])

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
            if row.drafter:
                row.drafter.add(token)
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
