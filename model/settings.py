"""The choices that converting and serving share. The commands import this for their help, so it stays light."""

from dataclasses import dataclass
from typing import Literal

DEFAULT_MODEL = "ibm-granite/granite-docling-258M"

Precision = Literal["auto", "float32", "bfloat16", "float16"]
Format = Literal["mmd", "markdown", "jsonl"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Checks:
    """When a page is stopped, and when it counts as failed."""

    max_tokens: int | None = None
    """None for as many as the model can write."""
    loops: bool = True
    text_layer: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerLimits:
    upload_megabytes: int = 50
    queue: int = 8
    """Requests at once: being received, waiting, or being converted."""
    upload_seconds: float = 120
