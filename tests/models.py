"""Models for the tests: real networks that are tiny, and one that follows a script."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import torch
from PIL import Image, ImageDraw

from model.families.interface import Dialect, Traits
from model.families.nougat import NougatModel
from model.families.presets import PRESETS, new_nougat

torch.set_num_threads(1)
END = 0


def page_image(text: str, size: tuple[int, int] = (300, 200), font_size: int = 28) -> Image.Image:
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).multiline_text((size[0] // 10, size[1] // 10), text, "black", font_size=font_size)
    return image


def random_nougat() -> NougatModel:
    """Its weights are large, so that what it writes depends on the page and on what came before."""
    torch.manual_seed(0)
    model = new_nougat(PRESETS["tiny"])
    with torch.no_grad():
        for weight in model.network.parameters():
            if weight.dim() > 1:
                weight.normal_(std=0.2)
    return model


@cache
def _trained_nougat(label: str) -> NougatModel:
    torch.manual_seed(0)
    model = new_nougat(PRESETS["tiny"])
    tokens = torch.tensor([model.tokenizer(label).input_ids])
    decoder = model.network.decoder
    optimiser = torch.optim.Adam(decoder.parameters(), 3e-3)
    for _ in range(60):
        # Noise in place of a page teaches it to write the label whatever it sees.
        logits = decoder(tokens[:, :-1], encoder_hidden_states=torch.randn(1, 2, 128)).logits
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits[0], tokens[0, 1:]).backward()
        optimiser.step()
    return model


def save_nougat_that_writes(label: str, folder: Path) -> Path:
    _trained_nougat(label).save(folder)
    return folder


Script = Callable[[str], str | tuple[str, str]]
"""From the text so far to the next character, or to the favourite and a close second. An empty one ends the page."""


def reciting(text: str) -> Script:
    return lambda written: text[len(written) : len(written) + 1]


def looping(start: str, unit: str, way_out: str | None = None) -> Script:
    """After `start` it repeats `unit`. The way out is its second choice after each round."""

    def script(written: str) -> str | tuple[str, str]:
        if way_out and way_out[0] in written:
            return way_out[len(written) - written.index(way_out[0]) :][:1]
        rounds, place = divmod(len(written) - len(start), len(unit))
        if rounds < 0:
            return start[len(written)]
        return (unit[0], way_out[0]) if way_out and rounds and not place else unit[place]

    return script


class ScriptedModel:
    """A token is a character. `choose` gives each page its script."""

    def __init__(self, choose: Callable[[Image.Image], Script], dialect: Dialect = Dialect.MARKUP) -> None:
        self.traits = Traits(dialect, dpi=36, batch_size=2, stop_tokens=frozenset([END]))
        self.choose = choose
        self.batches: list[int] = []

    def start(self, images: Sequence[Image.Image]) -> _ScriptedBatch:
        self.batches.append(len(images))
        return _ScriptedBatch([self.choose(image) for image in images])

    def text(self, tokens: Sequence[int]) -> str:
        return "".join(map(chr, tokens))


class _ScriptedBatch:
    def __init__(self, scripts: list[Script]) -> None:
        self._rows = [(script, "") for script in scripts]
        self.room = [5000] * len(scripts)
        self.feed(torch.zeros(len(scripts), 0, dtype=torch.long))

    def feed(self, tokens: torch.Tensor) -> None:
        fed = zip(self._rows, tokens.tolist(), strict=True)
        self._rows = [(script, written + "".join(map(chr, new))) for (script, written), new in fed]
        self.logits = torch.zeros(len(self._rows), 256)
        for row, (script, written) in enumerate(self._rows):
            choices = script(written)
            for rank, character in enumerate(choices if isinstance(choices, tuple) else [choices]):
                self.logits[row, ord(character) if character else END] = 20 - rank

    def keep(self, rows: torch.Tensor) -> None:
        self._rows = [self._rows[row] for row in rows.tolist()]
