"""The names of everything that is measured, and the settings that decide a score."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from dataset_builder.errors import TorroneError

Protocol = Literal["fair", "nougat"]
PROTOCOLS = ("fair", "nougat")
GROUPS = ("all", "text", "math", "tables")
METRICS = ("edit_distance", "bleu", "meteor", "precision", "recall", "f1")

Measure = tuple[str, str]
"""A group and a metric."""

FORMULA, TEDS = ("structure", "formula"), ("structure", "teds")
FAILURES = ("missing", "empty", "looping")
MEASURES: tuple[Measure, ...] = (
    *((group, metric) for group in GROUPS for metric in METRICS),
    FORMULA,
    TEDS,
    *(("failures", failure) for failure in FAILURES),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    protocol: Protocol = "fair"
    wordnet: bool = False
    """METEOR also matches synonyms, from NLTK's WordNet data."""
    max_from_pdf: float = 1.0
    """Leave out references that took a larger share of their text from the PDF's text layer."""
    resamples: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise TorroneError(f"protocol '{self.protocol}': expected one of {', '.join(PROTOCOLS)}")
        if self.resamples < 1 or self.seed < 0:
            raise TorroneError("resamples must be at least 1, and the seed at least 0")

    def signature(self, unit: str) -> str:
        """Scores are comparable only where their signatures are equal."""
        fields = {
            "torrone": version("torrone"),
            "protocol": self.protocol,
            "unit": unit,
            "meteor": "exact+stem+wordnet" if self.wordnet else "exact+stem",
            "max-from-pdf": f"{self.max_from_pdf:g}",
            "resamples": self.resamples,
            "seed": self.seed,
        }
        return "|".join(f"{name}:{value}" for name, value in fields.items())
