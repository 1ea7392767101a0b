"""The six metrics of the Nougat paper, for one pair of texts."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from types import SimpleNamespace

from nltk.corpus import wordnet
from nltk.stem.porter import PorterStemmer
from nltk.translate.meteor_score import single_meteor_score
from rapidfuzz.distance import Levenshtein

from dataset_builder.errors import TorroneError
from evaluation.measures import METRICS

_BLEU_ORDER = 4


class NoSynonyms:
    """Stands in for WordNet."""

    def synsets(self, word: str) -> tuple[()]:
        return ()


# Stemming is most of METEOR's time, and words repeat.
stem = lru_cache(maxsize=1 << 17)(PorterStemmer().stem)
_STEMMER = SimpleNamespace(stem=stem)


@cache
def synonyms(use_wordnet: bool) -> object:
    """What METEOR looks synonyms up in."""
    if not use_wordnet:
        return NoSynonyms()
    try:
        wordnet.ensure_loaded()
    except LookupError as error:
        raise TorroneError(
            "WordNet is not among NLTK's data; run: python -m nltk.downloader wordnet omw-1.4"
        ) from error
    return wordnet


def six_metrics(prediction: str, reference: str, *, fair: bool, use_wordnet: bool = False) -> dict[str, float]:
    """Unless `fair`, they equal NLTK's, which give a short text less than full marks even when it is right."""
    predicted, wanted = prediction.split(), reference.split()
    shared = len(set(predicted) & set(wanted))
    precision, recall = (shared / len(set(tokens)) if shared else 0.0 for tokens in (predicted, wanted))
    order = min(_BLEU_ORDER, len(wanted)) if fair else _BLEU_ORDER
    scores = (
        edit_distance(prediction, reference),
        bleu(predicted, wanted, order) if shared else 0.0,
        1.0 if fair and shared and predicted == wanted else meteor(predicted, wanted, use_wordnet=use_wordnet),
        precision,
        recall,
        2 * precision * recall / (precision + recall) if shared else 0.0,
    )
    return dict(zip(METRICS, scores, strict=True))


def edit_distance(one: Sequence[str], other: Sequence[str]) -> float:
    """Levenshtein's, over the longer length."""
    # With a hint, the time follows the distance and not the square of the length, which matters for whole books.
    return Levenshtein.distance(one, other, score_hint=64) / max(len(one), len(other), 1)


def bleu(predicted: Sequence[str], wanted: Sequence[str], order: int = _BLEU_ORDER) -> float:
    """Sentence BLEU without smoothing."""
    log_precisions = 0.0
    for length in range(1, order + 1):
        ngrams = _ngrams(predicted, length)
        if not (matches := (ngrams & _ngrams(wanted, length)).total()):
            return 0.0
        log_precisions += math.log(matches / ngrams.total())
    return math.exp(log_precisions / order + min(0.0, 1 - len(wanted) / len(predicted)))


def meteor(predicted: Sequence[str], wanted: Sequence[str], *, use_wordnet: bool = False) -> float:
    return float(single_meteor_score(wanted, predicted, stemmer=_STEMMER, wordnet=synonyms(use_wordnet)))


def _ngrams(tokens: Sequence[str], length: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(tokens[start:] for start in range(length)), strict=False))
