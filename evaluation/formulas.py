"""Score formulas on their TeX tokens."""

from collections.abc import Iterable, Iterator

from dataset_builder.markup.tex_symbols import SPACES
from dataset_builder.markup.tex_tokens import END, Tokens
from evaluation.metrics import edit_distance


def formula_score(predicted: Iterable[str], wanted: Iterable[str]) -> float:
    """One minus the edit distance of the tokens of normalised formulas, spacing aside.

    A page's formulas count as one sequence, so it costs nothing to cut a formula in two.
    """
    return 1 - edit_distance(list(_tokens(predicted)), list(_tokens(wanted)))


def _tokens(formulas: Iterable[str]) -> Iterator[str]:
    for tex in formulas:
        yield from (token for token in iter(Tokens(tex).take, END) if token not in SPACES)
