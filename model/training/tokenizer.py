"""Byte-level BPE tokenizers that give every text back exactly: new ones, and a checkpoint's with more tokens."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

import tokenizers
import torch
from tokenizers.models import BPE
from tokenizers.trainers import BpeTrainer
from transformers import AutoTokenizer, NougatTokenizer, PreTrainedTokenizerBase, TokenizersBackend

from dataset_builder.errors import TorroneError
from model.families.checkpoint import find_checkpoint
from model.families.presets import byte_tokenizer
from model.training.sources import Source

MOST_LABELS = 200_000
"""Of each source, evenly spread, for learning tokens."""
_FIRST_SYMBOL = 0x10000
"""A token is spelt as one character from here on, where none is a surrogate or white space."""


class Encoder:
    """From a label to the tokens that a model is to write. Text that spells a special token stays text."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._state = tokenizer.backend_tokenizer.to_str(), int(tokenizer.eos_token_id)
        self.__setstate__(self._state)

    def __call__(self, label: str) -> list[int]:
        return [*self._backend.encode(label, add_special_tokens=False).ids, self._end]

    def __getstate__(self) -> tuple[str, int]:
        return self._state

    def __setstate__(self, state: tuple[str, int]) -> None:
        # A pickled backend forgets `encode_special_tokens`.
        self._state, self._end = state, state[1]
        self._backend = tokenizers.Tokenizer.from_str(state[0])
        self._backend.encode_special_tokens = True
        self._backend.no_truncation()
        self._backend.no_padding()


def ordinary_tokens(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    return sorted(set(tokenizer.get_vocab().values()) - set(tokenizer.added_tokens_decoder))


def exact(tokenizer: PreTrainedTokenizerBase) -> PreTrainedTokenizerBase:
    """Nougat's tokenizer without its NFKC, which rewrites Chinese punctuation, Devanagari nuktas, µ and ²."""
    if not isinstance(tokenizer, NougatTokenizer):
        return tokenizer
    backend = deepcopy(tokenizer.backend_tokenizer)
    backend.normalizer = None
    backend.no_truncation()
    backend.no_padding()
    # Its own class would put the normaliser back on loading.
    return TokenizersBackend(tokenizer_object=backend, **tokenizer.special_tokens_map)  # type: ignore[no-untyped-call]


def load_tokenizer(name: str | PathLike[str]) -> PreTrainedTokenizerBase:
    """From a folder, which need hold no weights, or from a model on the hub."""
    folder = Path(name) if Path(name).is_dir() else find_checkpoint(name)
    if not (folder / "tokenizer.json").is_file():
        raise TorroneError(f"{name}: it has no tokenizer.json")
    try:
        return exact(AutoTokenizer.from_pretrained(folder, trust_remote_code=False, local_files_only=True))
    # transformers and tokenizers raise errors of every kind for files that they cannot use.
    except Exception as error:
        raise TorroneError(f"{name}: the tokenizer cannot be loaded: {str(error).strip().splitlines()[0]}") from error


def labels_of(sources: Sequence[Source]) -> Iterator[str]:
    for source in sources:
        for position in range(0, len(source), -(-len(source) // MOST_LABELS)):
            with suppress(TorroneError):
                yield source[position].label


def new_tokenizer(labels: Iterable[str], size: int) -> PreTrainedTokenizerBase:
    """Split as Nougat's is, with at most `size` tokens."""
    base = exact(byte_tokenizer())
    return extend_tokenizer(base, labels, size - len(base))


def extend_tokenizer(base: PreTrainedTokenizerBase, labels: Iterable[str], count: int) -> PreTrainedTokenizerBase:
    """Go on with the BPE training of `base`, for at most `count` more tokens. The old ones keep their numbers."""
    description = json.loads(base.backend_tokenizer.to_str())
    if description["model"]["type"] != "BPE" or "ByteLevel" not in json.dumps(description["pre_tokenizer"]):
        raise TorroneError(f"{base.name_or_path}: only a byte-level BPE tokenizer can be extended")
    vocabulary, merges = base.get_vocab(), [tuple(pair) for pair in description["model"]["merges"]]
    spellings = {_FIRST_SYMBOL + number: token for token, number in vocabulary.items()}
    learner = tokenizers.Tokenizer(BPE())
    alphabet = list(map(chr, spellings))
    trainer = BpeTrainer(
        vocab_size=len(alphabet) + count, initial_alphabet=alphabet, min_frequency=2, show_progress=False
    )
    learner.train_from_iterator(_words_as_symbols(base.backend_tokenizer, labels), trainer)
    first_free = max(vocabulary.values()) + 1 - len(vocabulary)
    for left, right in json.loads(learner.to_str())["model"]["merges"]:
        merges.append((left.translate(spellings), right.translate(spellings)))
        vocabulary.setdefault("".join(merges[-1]), first_free + len(vocabulary))
    extended = deepcopy(base)
    extended.backend_tokenizer.model = BPE(vocabulary, merges, ignore_merges=description["model"]["ignore_merges"])
    return extended


def _words_as_symbols(backend: tokenizers.Tokenizer, labels: Iterable[str]) -> Iterator[list[str]]:
    for label in labels:
        words = (backend.model.tokenize(word) for word, _ in backend.pre_tokenizer.pre_tokenize_str(label))
        yield ["".join(chr(_FIRST_SYMBOL + token.id) for token in word) for word in words if len(word) > 1]


def grow_embeddings(network: Any, old: PreTrainedTokenizerBase, new: PreTrainedTokenizerBase) -> list[int]:
    """Give each new token the mean embedding of the old tokens that spell it, and return the new tokens."""
    known, vocabulary = old.get_vocab(), new.get_vocab()
    if any(vocabulary.get(token) != number for token, number in known.items()):
        advice = "make one with `torrone tokenizer --extend MODEL`"
        raise TorroneError(f"{new.name_or_path}: it does not keep the model's own tokens; {advice}")
    rows = network.get_input_embeddings().num_embeddings
    added = {number: token for token, number in vocabulary.items() if token not in known or number >= rows}
    if max(vocabulary.values()) >= rows:
        network.resize_token_embeddings(max(vocabulary.values()) + 1, mean_resizing=False)
    with torch.no_grad():
        for number, token in added.items():
            pieces = [piece.id for piece in old.backend_tokenizer.model.tokenize(token)] or list(range(rows))
            for table in (network.get_input_embeddings(), network.get_output_embeddings()):
                table.weight[number] = table.weight[pieces].mean(dim=0)
    return sorted(added)
