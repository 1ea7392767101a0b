"""Turn the prompt of an Idefics3 network into embeddings, tile by tile."""

from typing import Any

import torch
from torch import Tensor, nn

from model.steps.int8 import Int8Linear
from model.steps.linear import with_fast_layers

_MOST_SHADES = 16


class TileEncoder:
    def __init__(self, network: Any, int8: bool) -> None:
        self._network = network
        vision = network.model.vision_model
        self._vision = with_fast_layers(vision, _int8_parts(vision) if int8 else None)
        # The patches come out transposed, and each layer would pay for that again.
        self._vision.embeddings.register_forward_hook(lambda _module, _inputs, patches: patches.contiguous())
        self._plain: dict[tuple[float, ...], Tensor] = {}
        """Tiles of one colour throughout, by size and colour."""

    def embed(self, inputs: dict[str, Tensor]) -> Tensor:
        tokens, tiles = inputs["input_ids"][0], inputs["pixel_values"][0]
        embeddings: Tensor = self._network.get_input_embeddings()(tokens)
        # A CPU keeps one tile's activations in its caches, and a GPU wants all the work at once.
        features = torch.cat([self._tile(tile) for tile in tiles]) if tiles.is_cpu else self._encode(tiles)
        embeddings[tokens == self._network.config.image_token_id] = features
        return embeddings

    def _tile(self, tile: Tensor) -> Tensor:
        if (tile != tile[:, :1, :1]).any():
            return self._encode(tile[None])
        key = (*tile.shape, *tile[:, 0, 0].tolist())
        if key not in self._plain:
            if len(self._plain) >= _MOST_SHADES:
                self._plain.clear()
            self._plain[key] = self._encode(tile[None])
        return self._plain[key]

    def _encode(self, tiles: Tensor) -> Tensor:
        features: Tensor = self._network.model.connector(self._vision(pixel_values=tiles).last_hidden_state)
        return features.flatten(0, 1)


def _int8_parts(vision: Any) -> dict[nn.Module, nn.Module]:
    fused: dict[nn.Module, nn.Module] = {}
    if vision.config.hidden_act == "gelu_pytorch_tanh":
        for layer in vision.encoder.layers:
            fused |= {layer.mlp.fc1: Int8Linear(layer.mlp.fc1, gelu=True), layer.mlp.activation_fn: nn.Identity()}
    others = (part for part in vision.modules() if isinstance(part, nn.Linear) and part not in fused)
    return fused | {part: Int8Linear(part) for part in others}
