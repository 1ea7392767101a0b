"""Seeded damage, and the six metrics straight from NLTK. The tests and the benchmark compare with these."""

import random
import re
import warnings
from collections.abc import Callable

import nltk
from nltk.translate.bleu_score import sentence_bleu
from nltk.translate.meteor_score import meteor_score

from evaluation.metrics import NoSynonyms


def damaged(markup: str, seed: object) -> str:
    """Up to a third of the words are dropped, doubled, misspelt, inflected, capitalised or replaced."""
    rng = random.Random(str(seed))
    rate, words = rng.uniform(0.01, 0.33), markup.split()

    def damage(match: re.Match[str]) -> str:
        word = match[0]
        at = rng.randrange(len(word))
        forms = ("", f"{word} {word}", f"{word[:at]}x{word[at + 1 :]}", f"{word}s", word.upper(), rng.choice(words))
        return rng.choice(forms) if rng.random() < rate else word

    return re.sub(r"\S+", damage, markup)


def nltk_metrics(
    prediction: str, reference: str, distance: Callable[[str, str], int] = nltk.edit_distance
) -> dict[str, float]:
    predicted, wanted = prediction.split(), reference.split()
    with warnings.catch_warnings(action="ignore"):
        bleu = sentence_bleu([wanted], predicted)
    return {
        "edit_distance": distance(prediction, reference) / max(len(prediction), len(reference)),
        "bleu": bleu,
        "meteor": meteor_score([wanted], predicted, wordnet=NoSynonyms()),
        "precision": nltk.precision(set(wanted), set(predicted)) or 0.0,
        "recall": nltk.recall(set(wanted), set(predicted)) or 0.0,
        "f1": nltk.f_measure(set(wanted), set(predicted)) or 0.0,
    }
