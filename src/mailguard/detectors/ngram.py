"""`ngram`: hashed byte 4-grams of the wording and the headers into a linear model. Works in any script."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mailguard.arrays import Floats, Indices
from mailguard.bundle import Part
from mailguard.grams import hash_4_grams
from mailguard.message import Message
from mailguard.normal_text import wording

BITS = 20
BUCKETS = 1 << BITS
# Keeps a note of a few words from reaching the certainty of a whole letter.
_LENGTH_DAMPING = 40

# Headers that give the label away: other filters' verdicts, marks that mail clients add to what they file,
# and dates (a Junk folder holds only the last month). Authentication is `sender`'s to read.
_TELLTALE_HEADER = re.compile(
    r"spam|junk|virus|scan|filter|bogo|phish|threat|score|verdict|status|label|keyword|folder|date|time|auth|spf"
    r"|^(?:arc-|content-length|lines|x-(?:t?uid|imap|mozilla|evolution|gm|ms-|microsoft|forefront|exchange|eop|sid"
    r"|message-|pm-|me-|icl|apple|proofpoint|barracuda|mimecast|ironport|ui-|ymail|yahoo|zoho|crm114|mailguard"
    r"|amavis|cmae|vr-|vade|ovh|tm-|antiabuse|offlineimap|getmail|resolved|sieve|suspicious|pyzor|razor|dcc))"
)
_HEADER_CHARACTERS = 200
_HEADER_REPEATS = 6
_MAX_HEADER_BYTES = 6000


def buckets(text: bytes) -> Indices:
    """The distinct buckets of the text's 4-grams: repeating a word gains a spammer nothing."""
    hashes = hash_4_grams(text)
    hashes >>= 32 - BITS
    hashes.sort()
    return hashes.compress(np.concatenate(([True], hashes[1:] != hashes[:-1]))) if hashes.size else hashes


def feature_value(distinct: int) -> float:
    return float((distinct + _LENGTH_DAMPING) ** -0.5)


def header_text(message: Message) -> bytes:
    lines = (
        f"{name}:{(value.partition(';')[0] if name.endswith('received') else value)[:_HEADER_CHARACTERS]}"
        for name, values in message.headers.items()
        if name != "subject" and not _is_telltale(name)
        for value in values[-_HEADER_REPEATS:]
    )
    return " ".join(" ".join(lines).split()).encode()[:_MAX_HEADER_BYTES]


FIELDS = {"wording": wording, "headers": header_text}
"""A model has an array of weights for each field that it was trained on."""


@lru_cache(maxsize=2048)
def _is_telltale(name: str) -> bool:
    return _TELLTALE_HEADER.search(name) is not None


class Ngram:
    def __init__(self, part: Part) -> None:
        self._weights = {field: part.arrays[field].astype(np.float32) for field in FIELDS if field in part.arrays}

    def applies(self, message: Message) -> bool:
        return bool(message.headers or message.subject or message.text)

    def margins(self, messages: Sequence[Message]) -> Floats:
        return np.array([self._margin(message) for message in messages])

    def evidence(self, message: Message) -> list[tuple[str, float]]:
        """Each 4-gram's pull goes to the word that its second byte lies in."""
        text = wording(message)
        grams = hash_4_grams(text) >> (32 - BITS)
        _, inverse, repeats = np.unique(grams, return_inverse=True, return_counts=True)
        pulls = self._weights["wording"][grams] / repeats[inverse] * feature_value(len(repeats))
        words: dict[str, float] = {}
        for found in re.finditer(rb"\S+ ?", text):
            word = f'"{found[0].decode().strip()[:40]}"'
            words[word] = words.get(word, 0) + float(pulls[max(found.start() - 1, 0) : found.end() - 1].sum())
        if "headers" in self._weights:
            words["its headers"] = self._pull("headers", buckets(header_text(message)))
        return list(words.items())

    def _margin(self, message: Message) -> float:
        pulls = [self._pull(field, found) for field in self._weights if (found := buckets(FIELDS[field](message))).size]
        return sum(pulls) if pulls else np.nan

    def _pull(self, field: str, found: Indices) -> float:
        return float(self._weights[field].take(found).sum()) * feature_value(found.size)


load = Ngram
