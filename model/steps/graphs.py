"""Replay a function's kernels as one CUDA graph. Launching them one by one takes longer than running them."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor


class Graphs:
    """The recordings of one function, one for each shape of its input."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._recorded: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}

    def run(self, function: Callable[[Tensor], Tensor], given: Tensor) -> Tensor:
        """Whatever else the function reads must stay at its address, and running it twice must do no harm."""
        with torch.cuda.device(self._device):
            if given.shape not in self._recorded:
                self._recorded[given.shape] = _record(function, given.to(self._device, copy=True))
            graph, inputs, outputs = self._recorded[given.shape]
            inputs.copy_(given, non_blocking=True)
            graph.replay()
        return outputs.clone()


def _record(function: Callable[[Tensor], Tensor], inputs: Tensor) -> tuple[torch.cuda.CUDAGraph, Tensor, Tensor]:
    # Libraries set themselves up in their first call, which cannot be recorded.
    function(inputs)
    graph, stream = torch.cuda.CUDAGraph(), _stream(inputs.device)
    # Other threads go on preparing pages.
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        outputs = function(inputs)
    return graph, inputs, outputs


@cache
def _stream(device: torch.device) -> torch.cuda.Stream:
    """One for good, since cuBLAS keeps a workspace for each."""
    return torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
