"""Open every pair once before training, to know the labels' lengths and which pairs cannot be used."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from accelerate import PartialState  # type: ignore[import-untyped]
from accelerate.utils import gather_object  # type: ignore[import-untyped]

from dataset_builder.errors import TorroneError
from dataset_builder.terminal import progress_bar
from model.coverage import is_blank
from model.training.sources import Source
from model.training.tokenizer import Encoder

_CHUNK = 256


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A row of `left-out.jsonl`."""

    reason: str
    """`too_long` or `broken`."""
    message: str


@dataclass(frozen=True, slots=True)
class Survey:
    lengths: list[int]
    """Each label's tokens, with the closing one. 0 for a pair that is left out."""
    left_out: list[LeftOut]


def survey(source: Source, encode: Encoder, limit: int) -> Survey:
    """The processes of a run share the work, and each gets the whole result."""
    state = PartialState()
    first, end = (len(source) * rank // state.num_processes for rank in (state.process_index, state.process_index + 1))
    found: list[int | LeftOut] = []
    # Reading an image swaps the filters of warnings, and threads would put them back in any order.
    with warnings.catch_warnings(), ThreadPoolExecutor() as pool, progress_bar("pages checked") as progress:
        for start in range(first, end, _CHUNK):
            for result in pool.map(partial(_measure, source, encode, limit), range(start, min(end, start + _CHUNK))):
                found.append(result)
                if state.is_main_process:
                    progress(len(found), end - first)
    results = gather_object(found)
    return Survey(
        [0 if isinstance(result, LeftOut) else result for result in results],
        [result for result in results if isinstance(result, LeftOut)],
    )


def _measure(source: Source, encode: Encoder, limit: int, position: int) -> int | LeftOut:
    try:
        sample = source[position]
        image = sample.image()
    except TorroneError as error:
        return LeftOut("broken", str(error))
    if not sample.label.strip() and not is_blank(image):
        return LeftOut("broken", f"{sample.path}: its label is empty, and the page is not blank")
    if (length := len(encode(sample.label))) > limit:
        return LeftOut("too_long", f"{sample.path}: its label has {length:,} tokens, over the limit of {limit:,}")
    return length
