"""How much wording two messages share, estimated from small sketches (one-permutation MinHash).

Sketches are stored in users' state files, so a change to them needs a migration.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mailguard.arrays import Floats, Indices
from mailguard.grams import hash_8_grams
from mailguard.message import Message
from mailguard.normal_text import wording

Sketches = NDArray[np.uint32]

BINS = 128
_EMPTY = np.uint32(2**32 - 1)
# "Thanks!" resembles every other "Thanks!" and says nothing about them.
_MIN_BYTES = 40
# Messages that agree on all bins of one band are grouped: likely from about 80% shared wording, rare below 50%.
_BAND = 12


def sketch(message: Message) -> Sketches:
    minima = np.full(BINS, _EMPTY, dtype="<u4")
    text = wording(message)
    if len(text) >= _MIN_BYTES:
        hashes = hash_8_grams(text)
        np.minimum.at(minima, (hashes >> np.uint64(57)).astype(np.intp), (hashes >> np.uint64(25)).astype("<u4"))
    return minima


def resemblance(one: Sketches, others: Sketches) -> Floats:
    """The Jaccard similarity of `one` to each row of `others`."""
    filled = one != _EMPTY
    shared = ((others == one) & filled).sum(axis=1)
    return np.asarray(shared / np.maximum(((others != _EMPTY) | filled).sum(axis=1), 1))


def duplicate_groups(messages: Sequence[Message]) -> Indices:
    """For each message, the index of the first one that it nearly repeats, or else its own."""
    first_with: dict[tuple[int, bytes], int] = {}
    groups = np.arange(len(messages))
    for index, message in enumerate(messages):
        minima = sketch(message)
        bands = minima[: BINS - BINS % _BAND].reshape(-1, _BAND)
        keys = [(place, band.tobytes()) for place, band in enumerate(bands) if (band != _EMPTY).sum() > _BAND // 2]
        keys = keys or [(-1, wording(message) + b"".join(message.pictures))]
        groups[index] = min(first_with.get(key, index) for key in keys)
        for key in keys:
            first_with.setdefault(key, int(groups[index]))
    return groups
