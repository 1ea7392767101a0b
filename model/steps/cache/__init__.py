"""Keys and values of the pages in a batch, and attention over them, in the way that suits each device."""

from model.steps.cache.flash import FlashCache, flash_runs
from model.steps.cache.interface import Cache, Shape, Span, Step
from model.steps.cache.padded import PaddedCache
from model.steps.cache.separate import SeparateCache

__all__ = ["Cache", "Shape", "Span", "Step", "new_cache"]


def new_cache(shape: Shape, slots: int) -> Cache:
    if shape.device.type == "cpu":
        return SeparateCache(shape)
    return FlashCache(shape, slots) if flash_runs(shape) else PaddedCache(shape, slots)
