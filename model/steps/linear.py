"""Linear layers through the fastest kernel that computes them in full."""

from collections.abc import Callable, Mapping
from copy import deepcopy

import torch
from torch import Tensor, nn

_HALF_RESOLUTION = 2**-24


class Linear(nn.Module):
    """Several layers that take the same input, as one. Their outputs stand side by side."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        weights, biases = ([getattr(layer, name) for layer in layers] for name in ("weight", "bias"))
        weight = torch.cat(weights) if len(layers) > 1 else weights[0]
        self._kernel = _kernel(weight.detach(), None if biases[0] is None else torch.cat(biases).detach())

    def forward(self, inputs: Tensor) -> Tensor:
        return self._kernel(inputs)


def with_fast_layers[Module: nn.Module](module: Module, chosen: Mapping[nn.Module, nn.Module] | None = None) -> Module:
    """A twin that shares the module's other weights. `chosen` gives some parts a replacement of their own."""
    parts = dict(chosen or {})
    parts |= {part: Linear(part) for part in module.modules() if isinstance(part, nn.Linear) and part not in parts}
    shared = {id(weight): weight for weight in module.parameters()}
    return deepcopy(module, shared | {id(part): new for part, new in parts.items()})


def _kernel(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """A step of a few tokens waits for its weights to come from memory, and the default kernel is made for many."""
    if weight.device.type == "cpu" and weight.dtype is torch.float32:
        if torch.backends.quantized.engine in ("x86", "fbgemm") and _fits_half(weight):
            # The weights are stored in 16 bits. Inputs, products and sums stay in 32.
            packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
            return lambda inputs: torch.ops.quantized.linear_dynamic_fp16(inputs, packed)
        if torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
            return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return lambda inputs: nn.functional.linear(inputs, weight, bias)


def _fits_half(weight: Tensor) -> bool:
    """True of weights that were saved in bfloat16 or float16."""
    return all((rows.half() - rows).abs().max() <= _HALF_RESOLUTION for rows in torch.split(weight, 1024))
