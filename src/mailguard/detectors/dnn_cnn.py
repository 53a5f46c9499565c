"""`dnn-cnn`: counts of selected words into a one-dimensional CNN."""

import string
from collections.abc import Mapping, Sequence

import numpy as np

from mailguard.arrays import Floats
from mailguard.bundle import Part
from mailguard.errors import ModelError
from mailguard.inference import Network
from mailguard.message import Message
from mailguard.normal_text import wording
from mailguard.table import Table

WORDS = 512
# Exclamation marks, dollar and percent signs are words of their own.
_SIGNS = (b"!", b"$", b"%")
_SEPARATORS = string.punctuation.encode()
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


def words_of(message: Message) -> list[bytes]:
    text = wording(message)
    return text.translate(_TO_SPACES).split() + [sign for sign in _SIGNS for _ in range(text.count(sign))]


def count_words(texts: Sequence[list[bytes]], columns: Mapping[bytes, int], width: int) -> Floats:
    counts = np.zeros((len(texts), width), dtype=np.float32)
    for row, words in zip(counts, texts, strict=True):
        if known := [column for column in map(columns.get, words) if column is not None]:
            row[:] = np.bincount(known, minlength=width)
    return counts


def network_input(counts: Floats) -> Floats:
    """Logarithms, because raw counts let one repeated word swamp the network."""
    return np.log1p(counts, dtype=np.float32)[:, :, None]


class DnnCnn:
    def __init__(self, part: Part) -> None:
        assert part.network
        self._network = Network(part.network, batch=16)
        self._vocabulary: list[str] = part.settings["vocabulary"]
        self._columns = {word.lower().encode(): column for column, word in enumerate(self._vocabulary)}
        self._substrings: bool = part.settings.get("substrings", False)

    def applies(self, message: Message) -> bool:
        return bool(message.subject or message.text)

    def margins(self, messages: Sequence[Message]) -> Floats:
        texts = [words_of(message) for message in messages]
        margins = self.judge(self._count(texts))
        return np.where([bool(words) for words in texts], margins, np.nan)

    def evidence(self, message: Message) -> list[tuple[str, float]]:
        """A word's pull is how far the margin falls without it."""
        counts = self._count([words_of(message)])
        present = np.flatnonzero(counts[0])
        without = np.repeat(counts, len(present) + 1, axis=0)
        without[np.arange(len(present)), present] = 0
        *margins, whole = self.judge(without).tolist()
        return [(f'"{self._vocabulary[column]}"', whole - rest) for column, rest in zip(present, margins, strict=True)]

    def table_margins(self, table: Table) -> Floats:
        if 2 * len(set(self._vocabulary).intersection(table.columns)) < len(self._vocabulary):
            raise ModelError("The table lacks most of the model's words. Give it one like the one it was trained on.")
        return self.judge(np.pad(table.pick(self._vocabulary), ((0, 0), (0, WORDS - len(self._vocabulary)))))

    def _count(self, texts: Sequence[list[bytes]]) -> Floats:
        """A model that was trained on a table of substring counts has to be given those."""
        if not self._substrings:
            return count_words(texts, self._columns, WORDS)
        counts = np.zeros((len(texts), WORDS), dtype=np.float32)
        counts[:, list(self._columns.values())] = [list(map(b" ".join(words).count, self._columns)) for words in texts]
        return counts

    def judge(self, counts: Floats) -> Floats:
        return self._network(network_input(counts))[:, 0].astype(np.float64)


load = DnnCnn
