"""The names of everything that is measured, and the settings that decide a score."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from dataset_builder.errors import TorroneError, check_choice

Protocol = Literal["fair", "nougat"]
PROTOCOLS = ("fair", "nougat")
GROUPS = ("all", "text", "math", "tables")
METRICS = ("edit_distance", "bleu", "meteor", "precision", "recall", "f1")

BASELINE_MAX_FROM_PDF = 0.5
"""A label that was mostly copied from the text layer would flatter that layer."""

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
    max_from_pdf: float | None = None
    """Leave out references that took a larger share of their text from the PDF's text layer. None is a half if that
    layer is scored too, and otherwise leaves out nothing."""
    resamples: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("protocol", self.protocol, PROTOCOLS)
        if self.resamples < 1 or self.seed < 0:
            raise TorroneError("resamples must be at least 1, and the seed at least 0")

    def signature(self, unit: str, max_from_pdf: float) -> str:
        """Scores are comparable only where their signatures are equal."""
        fields = {
            "torrone": version("torrone"),
            "protocol": self.protocol,
            "unit": unit,
            "meteor": "exact+stem+wordnet" if self.wordnet else "exact+stem",
            "max-from-pdf": f"{max_from_pdf:g}",
            "resamples": self.resamples,
            "seed": self.seed,
        }
        return "|".join(f"{name}:{value}" for name, value in fields.items())
