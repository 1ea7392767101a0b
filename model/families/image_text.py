"""Models that take an image and a prompt, and answer in text, such as granite-docling."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from PIL.Image import Image
from torch import Tensor
from transformers import PreTrainedModel

from dataset_builder.markup import PROMPT
from model.interface import Batch, Dialect, Traits
from model.steps.llama import Llama, LlamaBatch, llama_shape
from model.steps.stock import StockBatch
from model.steps.tiles import TileEncoder

DOCTAGS_PROMPT = "Convert this page to docling."
DIALECT_KEY = "torrone_dialect"
"""The entry of `config.json` by which a fine-tuned model says what it writes."""
_DOCTAGS_END = "</doctag>"
_DOCTAGS_SCAFFOLD = "".join(
    f"<{tag}>{''.join(f'<loc_{4 * number + side}>' for side in range(4))}{number}.</{tag}>\n"
    for number, tag in enumerate(("page_header", "section_header_level_1", "formula", "list_item", *["text"] * 4))
)
_KNOWN = ("idefics3", "llama")
"""The network, and its decoder, whose steps are our own."""
_DECODER = "model.text_model"
_DPI = 144
_USUAL_LENGTH = 3000
"""The tokens of a full page, with its prompt."""


class ImageTextModel:
    def __init__(self, network: PreTrainedModel, processor: Any, int8: bool = False) -> None:
        """`int8` is for the vision encoder of a network in float32 on a CPU."""
        self._int8 = int8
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
        self._is_known = (network.config.model_type, network.config.get_text_config().model_type) == _KNOWN
        self.traits = Traits(
            dialect,
            _DPI,
            llama_shape(network.get_submodule(_DECODER)).batch_size(_USUAL_LENGTH) if self._is_known else 1,
            frozenset(stops - {None}),
            drafts=self._is_known,
            scaffold=_DOCTAGS_SCAFFOLD if dialect is Dialect.DOCTAGS else "",
        )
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

    def batch(self, slots: int) -> Batch:
        return LlamaBatch(self._llama, self._embed, slots) if self._is_known else StockBatch(self.network, self.inputs)

    @cached_property
    def _llama(self) -> Llama:
        return Llama(self.network.get_submodule(_DECODER), self.network.lm_head)

    @cached_property
    def _tiles(self) -> TileEncoder:
        return TileEncoder(self.network, self._int8)

    def _embed(self, image: Image) -> tuple[Tensor, int]:
        inputs = self.inputs([image])
        return self._tiles.embed(inputs)[:-1], int(inputs["input_ids"][0, -1])

    def tokens(self, text: str) -> list[int]:
        return list(self.processor.tokenizer.encode(text, add_special_tokens=False))

    def text(self, tokens: Sequence[int]) -> str:
        # DocTags are special tokens.
        plain = self.traits.dialect is not Dialect.DOCTAGS
        return str(
            self.processor.tokenizer.decode(tokens, skip_special_tokens=plain, clean_up_tokenization_spaces=False)
        )
