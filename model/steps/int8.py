"""Linear layers in 8-bit integers, through oneDNN. They round, and are twice as fast for many tokens at once."""

from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn

_BLOCK = 32
_WEIGHT_STEPS = 63
"""Without VNNI a processor adds two products in 16 bits, where weights of a full 8 would overflow."""
_ZERO = 128


def int8_pays(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


class Int8Linear(nn.Module):
    def __init__(self, layer: Any, gelu: bool = False) -> None:
        """With `gelu`, its tanh form follows in the same pass."""
        super().__init__()
        block = _BLOCK if layer.in_features % _BLOCK == 0 else 1
        # Turning both sides alike leaves their product as it is, and spreads the few huge inputs over their block.
        halves = [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * (block.bit_length() - 1)
        self._rotation = reduce(torch.kron, halves, torch.ones(1, 1)) / block**0.5
        weight = self._rotated(layer.weight.detach())
        self._scales = _peaks(weight)[:, 0] / _WEIGHT_STEPS
        self._weight = torch.ops.onednn.qlinear_prepack((weight / self._scales[:, None]).round().to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias, self._gelu = layer.bias.detach(), gelu

    def forward(self, inputs: Tensor) -> Tensor:
        rotated = self._rotated(inputs)
        scales = _peaks(rotated) / (_ZERO - 1)
        if self._gelu:
            # The fused pass takes one scale for all tokens. They come from a norm, so they are alike in size.
            scale = scales.max()
            outputs = self._product(rotated, scale, scale.item(), self._bias, "gelu", "tanh")
        else:
            outputs = self._product(rotated, scales, 1.0, None, "none", "")
            torch.addcmul(self._bias, outputs, scales, out=outputs)
        return outputs.view(*inputs.shape[:-1], -1)

    def _rotated(self, rows: Tensor) -> Tensor:
        return torch.matmul(rows.reshape(-1, len(self._rotation)), self._rotation).view(-1, rows.shape[-1])

    def _product(self, rows: Tensor, step: Tensor, scale: float, bias: Tensor | None, then: str, form: str) -> Tensor:
        # The cast rounds down.
        steps = torch.addcmul(rows.new_tensor(_ZERO + 0.5), rows, 1 / step, out=rows).to(torch.uint8)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            steps, scale, _ZERO, self._weight, self._scales, self._zeros, bias, 1.0, 0, torch.float32, then, [], form
        )
        return outputs


def _peaks(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12)
