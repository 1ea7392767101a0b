"""Models for the tests: real networks that are tiny, and one that follows a script."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import torch
from PIL import Image, ImageDraw

from model.families.nougat import NougatModel
from model.families.presets import PRESETS, new_nougat
from model.interface import Dialect, Feed, Opening, Traits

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
    """After a wrong draft it writes question marks, so that a test sees what was wrongly accepted."""
    return lambda written: text[len(written) : len(written) + 1] if text.startswith(written) else "?"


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
        self.peak = 20.0
        self.opened = self.most_at_once = self.steps = 0

    def batch(self, slots: int) -> _ScriptedBatch:
        return _ScriptedBatch(self)

    def text(self, tokens: Sequence[int]) -> str:
        return "".join(map(chr, tokens))

    def tokens(self, text: str) -> list[int]:
        return [min(ord(character), 255) for character in text]


class _ScriptedBatch:
    def __init__(self, model: ScriptedModel) -> None:
        self._model = model
        self._scripts: dict[int, Script] = {}
        self._fed: dict[int, str] = {}

    def open(self, slot: int, image: Image.Image) -> Opening:
        self._scripts[slot], self._fed[slot] = self._model.choose(image), ""
        self._model.opened += 1
        return Opening(END, 5000)

    def feed(self, feeds: Sequence[Feed]) -> torch.Tensor:
        self._model.steps += 1
        self._model.most_at_once = max(self._model.most_at_once, len(feeds))
        rows = []
        for feed in feeds:
            assert feed.position <= len(self._fed[feed.slot])
            self._fed[feed.slot] = self._fed[feed.slot][: feed.position]
            for token in feed.tokens:
                self._fed[feed.slot] += chr(token)
                rows.append(self._scores(self._scripts[feed.slot](self._fed[feed.slot][1:])))
        return torch.stack(rows)

    def _scores(self, choices: str | tuple[str, str]) -> torch.Tensor:
        scores = torch.zeros(256)
        for rank, character in enumerate(choices if isinstance(choices, tuple) else [choices]):
            scores[ord(character) if character else END] = self._model.peak - rank
        return scores
