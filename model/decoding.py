"""Greedy decoding of a batch of pages, each of which ends on its own."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch
from PIL.Image import Image
from torch import Tensor

from model.families.interface import Batch, PageModel
from model.repetition import LONGEST_PERIOD, LoopWatch
from model.results import Status, Transcript
from model.settings import Checks

RETRY_PENALTY = 1.2
"""What a retry divides the logit of a recent token by."""


@dataclass(slots=True)
class Row:
    """One page's decoding."""

    limit: int
    watch: LoopWatch | None
    tokens: list[int] = field(default_factory=list)
    """Without the closing token. A loop is cut after its first round."""
    status: Status = Status.OK


def transcribe(model: PageModel, images: Sequence[Image], checks: Checks) -> Iterator[tuple[int, Transcript]]:
    """Each page's position and text, as soon as it ends. Pages that loop come last, after one retry."""
    looping = []
    for index, row in decode(model, images, checks):
        if row.status is Status.LOOPING:
            looping.append((index, row))
        else:
            yield index, Transcript(model.text(row.tokens), row.status, len(row.tokens))
    for index, first in looping:
        second = _retry(model, images[index], first)
        # Whatever a failed retry added is more of the same.
        row = second if second.status is Status.OK else first
        yield index, Transcript(model.text(row.tokens), row.status, len(row.tokens), retried=True)


@torch.inference_mode()
def decode(model: PageModel, images: Sequence[Image], checks: Checks) -> Iterator[tuple[int, Row]]:
    """Each page's position and tokens, as soon as it ends."""
    batch = model.start(images)
    rows = [Row(min(room, checks.max_tokens or room), LoopWatch() if checks.loops else None) for room in batch.room]
    yield from _run(model, batch, rows)


@torch.inference_mode()
def _retry(model: PageModel, image: Image, first: Row) -> Row:
    """Go on from the good part, with a penalty on recent tokens."""
    batch = model.start([image])
    batch.feed(torch.tensor([first.tokens], device=batch.logits.device))
    return next(_run(model, batch, [Row(first.limit, LoopWatch(), list(first.tokens))], RETRY_PENALTY))[1]


def _run(model: PageModel, batch: Batch, rows: Sequence[Row], penalty: float = 0) -> Iterator[tuple[int, Row]]:
    """Step until every row has ended, and yield each as it does."""
    live = list(enumerate(rows))
    while True:
        logits = batch.logits.float()
        logits[:, list(model.traits.banned_tokens)] = -math.inf
        if penalty:
            for scores, (_, row) in zip(logits, live, strict=True):
                _penalise(scores, row.tokens[-LONGEST_PERIOD:], penalty)
        peaks, chosen = logits.max(dim=1)
        going_on = []
        for place, (token, peak) in enumerate(zip(chosen.tolist(), peaks.tolist(), strict=True)):
            index, row = live[place]
            if ending := _advance(model, row, token, peak):
                row.status = ending
                yield index, row
            else:
                going_on.append(place)
        if not going_on:
            return
        if len(going_on) < len(live):
            batch.keep(torch.tensor(going_on, device=chosen.device))
            live = [live[place] for place in going_on]
        batch.feed(chosen[going_on, None])


def _penalise(scores: Tensor, tokens: list[int], penalty: float) -> None:
    recent = scores[tokens]
    scores[tokens] = torch.where(recent > 0, recent / penalty, recent * penalty)


def _advance(model: PageModel, row: Row, token: int, peak: float) -> Status | None:
    """Add a token to a row, and say how the row ends if it does."""
    if not math.isfinite(peak):
        return Status.FAILED
    if token in model.traits.stop_tokens:
        return Status.OK
    row.tokens.append(token)
    if row.watch and (surplus := row.watch.add(model.text([token]), peak)):
        del row.tokens[-surplus:]
        return Status.LOOPING
    return Status.TRUNCATED if len(row.tokens) >= row.limit else None
