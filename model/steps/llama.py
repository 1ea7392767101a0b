"""The steps of a Llama decoder, which follows a prompt."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor

from model.interface import Feed, Opening
from model.steps.cache import Shape, Span, Step, new_cache, positions
from model.steps.linear import Linear

_PROMPT_CHUNK = 192
"""A chunk spends nothing on the tokens after it, which a mask would only throw away."""


class Llama:
    """transformers' `LlamaModel` and its head, rearranged for decoding."""

    def __init__(self, network: Any, head: Any) -> None:
        self.network = network
        self.layers = [_Layer(layer) for layer in network.layers]
        self.head = Linear(head)
        self.shape = llama_shape(network)

    def read(self, hidden: Tensor, spans: Sequence[Span], step: Step) -> Tensor:
        cos, sin = (part[0, :, None] for part in self.network.rotary_emb(hidden, positions(spans, hidden.device)[None]))
        first, second = sin.chunk(2, -1)
        turn = cos, torch.cat([-first, second], -1)
        for number, layer in enumerate(self.layers):
            hidden = layer.run(hidden, turn, step, number)
        return hidden


def llama_shape(network: Any) -> Shape:
    config = network.config
    heads, group = config.num_key_value_heads, config.num_attention_heads // config.num_key_value_heads
    sizes = config.num_hidden_layers, heads, group, config.head_dim, config.max_position_embeddings
    return Shape(*sizes, network.dtype, network.device)


class _Layer:
    def __init__(self, layer: Any) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self._layer = layer
        self._width, self._scale = attention.head_dim, attention.scaling
        self._heads = attention.config.num_attention_heads, attention.config.num_key_value_heads
        self._project = Linear(attention.q_proj, attention.k_proj, attention.v_proj)
        self._merge = Linear(attention.o_proj)
        self._widen = Linear(mlp.gate_proj, mlp.up_proj)
        self._narrow = Linear(mlp.down_proj)

    def run(self, hidden: Tensor, turn: tuple[Tensor, Tensor], step: Step, number: int) -> Tensor:
        heads = self._project(self._layer.input_layernorm(hidden)).view(len(hidden), -1, self._width)
        turning, values = heads.tensor_split([sum(self._heads)], 1)
        turned = (turning * turn[0]).addcmul_(turning.roll(self._width // 2, -1), turn[1])
        queries, keys = turned.split_with_sizes(self._heads, 1)
        step.store(number, keys, values)
        hidden = self._merge(step.attend(number, queries, self._scale)).add_(hidden)
        gate, up = self._widen(self._layer.post_attention_layernorm(hidden)).chunk(2, -1)
        added: Tensor = self._narrow(self._layer.mlp.act_fn(gate).mul_(up))
        return added.add_(hidden)


class LlamaBatch:
    def __init__(self, llama: Llama, prompt: Callable[[Image], tuple[Tensor, int]], slots: int) -> None:
        """`prompt` gives a page's prompt as embeddings, but for its last token."""
        self._llama, self._prompt = llama, prompt
        self._cache = new_cache(llama.shape, slots)
        self._prompt_lengths = [0] * slots

    def open(self, slot: int, image: Image) -> Opening:
        embeddings, last = self._prompt(image)
        if (room := self._llama.shape.capacity - len(embeddings) - 1) < 1:
            raise ValueError(f"the page's prompt takes {len(embeddings) + 1} tokens, which leaves no room to answer")
        self._cache.clear(slot)
        self._prompt_lengths[slot] = len(embeddings)
        for number, chunk in enumerate(torch.split(embeddings, _PROMPT_CHUNK)):
            spans = [Span(slot, number * _PROMPT_CHUNK, len(chunk))]
            self._llama.read(chunk, spans, self._cache.step(spans))
        return Opening(last, room)

    def feed(self, feeds: Sequence[Feed]) -> Tensor:
        network = self._llama.network
        spans = [Span(each.slot, self._prompt_lengths[each.slot] + each.position, len(each.tokens)) for each in feeds]
        tokens = torch.tensor([token for each in feeds for token in each.tokens], device=self._llama.shape.device)
        hidden = self._llama.read(network.embed_tokens(tokens), spans, self._cache.step(spans))
        logits: Tensor = self._llama.head(network.norm(hidden))
        return logits
