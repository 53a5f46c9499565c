"""Putting the spam headers into a message without touching any other byte.

This works on lines, not on the parsed message: it has to see the header block as delivery agents do.
"""

import codecs
import re
from collections.abc import Mapping

FLAG, LEVEL, STATUS = NAMES = ("X-Spam-Flag", "X-Spam-Level", "X-Spam-Status")

_REST_OF_FIELD = rb".*+(?:\n[ \t].*+)*+"
_COPY = re.compile(rb"^(?:%b)[ \t]*+:%b\n?" % ("|".join(NAMES).encode(), _REST_OF_FIELD), re.MULTILINE | re.IGNORECASE)
# RFC 5322, 4.5 allows space before the colon. An mbox separator does not match: its first word has none after it.
_FIELD_LINE = re.compile(rb"^[!-9;-~]++[ \t]*+:.*+", re.MULTILINE)
# RFC 5321, 4.4 has Return-Path at the very top.
_RETURN_PATH = re.compile(rb"return-path:%b\n" % _REST_OF_FIELD, re.IGNORECASE)
_EMPTY_LINE = re.compile(rb"^\r*+\n", re.MULTILINE)


def head_length(raw: bytes) -> int:
    """Up to and including the first empty line; all of a message that has none."""
    empty_line = _EMPTY_LINE.search(raw)
    return empty_line.end() if empty_line else len(raw)


def splice(raw: bytes, fields: Mapping[str, str]) -> bytes:
    """`raw` with `fields` on top and no earlier copy of any of `NAMES`. What has no header lines stays as it is."""
    start = len(codecs.BOM_UTF8) if raw.startswith(codecs.BOM_UTF8) else 0
    end = head_length(raw)
    head = raw[start:end]
    first = _FIELD_LINE.search(head)
    # Where lines end in CR alone, the whole message looks like one field, and could be dropped as one.
    if not first or b"\r" in first[0].rstrip(b"\r"):
        return raw
    return_path = _RETURN_PATH.match(head, first.start())
    at = return_path.end() if return_path else first.start()
    added = _lines(fields, "\r\n" if first[0].endswith(b"\r") else "\n")
    return b"".join((raw[:start], head[:at], added, _COPY.sub(b"", head[at:]), memoryview(raw)[end:]))


def _lines(fields: Mapping[str, str], line_end: str) -> bytes:
    for name, value in fields.items():
        if name not in NAMES or not (value.isascii() and value.isprintable()):
            raise ValueError(f"{name!r} with the value {value!r} is not one line of a spam header")
    return "".join(f"{name}: {value}{line_end}" for name, value in fields.items()).encode()
