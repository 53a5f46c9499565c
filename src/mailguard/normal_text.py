"""The form of a message's words that the text detectors and the similarity sketch work on."""

import re
import unicodedata

from mailguard.message import Message

# Spam makes its point early, and what follows is often filler meant to look legitimate.
MAX_CHARACTERS = 3000
# Layout whitespace is dropped only after cutting, so the first cut leaves room for it.
_MAX_UNTIDY_CHARACTERS = 200_000

_INVISIBLE = re.compile("[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2800\ufe00-\ufe0f\ufeff]+")
_FILTER_TAG = re.compile(r"[*\[{(]+ ?(?:\w+ )?(?:spam|junk|bulk|phishing)\b[^*\]})]{0,12}[*\]})]+|^spam:", re.I)
# Which digits stand in a message tells its date and little else.
_FOLD_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)


def fold(text: str) -> bytes:
    """UTF-8 in lower case, with styled letters made plain, digits as 0, and single spaces."""
    text = " ".join(text[:_MAX_UNTIDY_CHARACTERS].split(None, MAX_CHARACTERS // 4)[: MAX_CHARACTERS // 4])
    if not text.isascii():
        written = text[: 2 * MAX_CHARACTERS]
        if (plain := unicodedata.normalize("NFKC", _INVISIBLE.sub("", written))) != written:
            text = " ".join(plain.split())
    return text[:MAX_CHARACTERS].lower().encode().translate(_FOLD_DIGITS)


def wording(message: Message) -> bytes:
    """Subject and visible text, folded. Tags that another filter put before the subject are left out."""
    return fold(f"{_FILTER_TAG.sub('', message.subject[:300])} {message.text}")
