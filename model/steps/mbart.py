"""The steps of an mBART decoder, which attends to an encoder's output."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor

from model.interface import Feed, Opening
from model.steps.cache import Cache, Shape, Span, Step, new_cache, positions
from model.steps.linear import with_fast_layers


class MBart:
    """transformers' `MBartForCausalLM`, with faster layers."""

    def __init__(self, network: Any) -> None:
        fast = with_fast_layers(network)
        self.decoder, self.head = fast.model.decoder, fast.lm_head
        self.shape = mbart_shape(network)


def mbart_shape(network: Any) -> Shape:
    config = network.config
    heads = config.decoder_attention_heads
    sizes = config.decoder_layers, heads, 1, config.d_model // heads, config.max_position_embeddings
    return Shape(*sizes, network.dtype, network.device)


class MBartBatch:
    def __init__(self, mbart: MBart, encode: Callable[[Image], Tensor], first_token: int, slots: int) -> None:
        """`encode` gives the same number of patches for every page."""
        self._mbart, self._encode, self._first_token, self._slots = mbart, encode, first_token, slots
        self._written = new_cache(mbart.shape, slots)
        self._seen: Cache | None = None
        self._patches = 0

    def open(self, slot: int, image: Image) -> Opening:
        patches = self._encode(image)
        self._patches = len(patches)
        self._seen = self._seen or new_cache(replace(self._mbart.shape, capacity=len(patches)), self._slots)
        self._seen.clear(slot)
        self._written.clear(slot)
        step = self._seen.step([Span(slot, 0, len(patches))])
        for number, layer in enumerate(self._mbart.decoder.layers):
            _store(layer.encoder_attn, patches, step, number)
        return Opening(self._first_token, self._mbart.shape.capacity)

    def feed(self, feeds: Sequence[Feed]) -> Tensor:
        assert self._seen, "a page is opened first"
        decoder, device = self._mbart.decoder, self._mbart.shape.device
        spans = [Span(each.slot, each.position, len(each.tokens)) for each in feeds]
        written = self._written.step(spans)
        # From past its end, a token sees the whole page.
        seen = self._seen.step([replace(span, start=self._patches) for span in spans])
        tokens = torch.tensor([token for each in feeds for token in each.tokens], device=device)
        places = decoder.embed_positions.weight[positions(spans, device) + decoder.embed_positions.offset]
        hidden = decoder.layernorm_embedding(decoder.embed_tokens(tokens) + places)
        for number, layer in enumerate(decoder.layers):
            normed = layer.self_attn_layer_norm(hidden)
            _store(layer.self_attn, normed, written, number)
            hidden += _attend(layer.self_attn, normed, written, number)
            hidden += _attend(layer.encoder_attn, layer.encoder_attn_layer_norm(hidden), seen, number)
            hidden += layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(hidden))))
        logits: Tensor = self._mbart.head(decoder.layer_norm(hidden))
        return logits


def _store(attention: Any, hidden: Tensor, step: Step, layer: int) -> None:
    heads = (len(hidden), -1, attention.head_dim)
    step.store(layer, attention.k_proj(hidden).view(heads), attention.v_proj(hidden).view(heads))


def _attend(attention: Any, hidden: Tensor, step: Step, layer: int) -> Tensor:
    queries = attention.q_proj(hidden).view(len(hidden), -1, attention.head_dim)
    merged: Tensor = attention.out_proj(step.attend(layer, queries, attention.scaling))
    return merged
