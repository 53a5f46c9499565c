"""Reading FETCH replies as imaplib hands them over.

imapclient's reader files another client's flag change under its sequence number, where it can overwrite the flags
of the message with that UID. Here a reply counts only if it names its UID and carries what was asked for.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache

from mailguard.sources.mail import Mark
from mailguard.sources.store import Entry

Lines = Sequence[bytes | tuple[bytes, bytes] | None]

_UID = re.compile(rb"[( ]UID (\d+)", re.IGNORECASE)
_FLAGS = re.compile(rb"FLAGS \(([^)]*)\)", re.IGNORECASE)
_SIZE = re.compile(rb"RFC822\.SIZE (\d+)", re.IGNORECASE)
_DATE = re.compile(rb'INTERNALDATE " ?(\d+)-(\w+)-(\d+) (\S+) ([-+]\d+)"', re.IGNORECASE)
_GMAIL_ID = re.compile(rb"X-GM-MSGID (\d+)", re.IGNORECASE)
_EMPTY_BODY = re.compile(rb'BODY\[\] ""', re.IGNORECASE)
_MONTHS = (b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec")
_MARKS = {
    b"\\seen": Mark.SEEN,
    b"\\answered": Mark.ANSWERED,
    b"\\flagged": Mark.FLAGGED,
    b"\\deleted": Mark.DELETED,
    b"notjunk": Mark.NOT_JUNK,
    b"nonjunk": Mark.NOT_JUNK,
}


def entries_in(lines: Lines) -> dict[str, Entry]:
    entries = {}
    for key, text, _ in _replies(lines):
        if (flags := _FLAGS.search(text)) and (size := _SIZE.search(text)):
            entries[key] = Entry(key, int(size[1]), _arrival(text), _marks(flags[1]))
    return entries


def bodies_in(lines: Lines) -> dict[str, bytes]:
    return {key: body or b"" for key, text, body in _replies(lines) if body is not None or _EMPTY_BODY.search(text)}


def gmail_ids_in(lines: Lines) -> dict[str, int]:
    return {key: int(found[1]) for key, text, _ in _replies(lines) if (found := _GMAIL_ID.search(text))}


def _replies(lines: Lines) -> Iterator[tuple[str, bytes, bytes | None]]:
    """Each reply's UID, text and literal. The text goes on after the literal, and the UID may be on either side."""
    text, literal = b"", None
    for line in lines:
        if isinstance(line, tuple):
            text, literal = text + line[0], line[1]
        elif line is not None:
            text += line
            if uid := _UID.search(text):
                yield uid[1].decode(), text, literal
            text, literal = b"", None


@lru_cache(maxsize=256)
def _marks(flags: bytes) -> Mark:
    marks = Mark.NONE
    for flag in flags.lower().split():
        marks |= _MARKS.get(flag.removeprefix(b"$"), Mark.NONE)
    return marks


def _arrival(text: bytes) -> float:
    """Mail without a date counts as very old, so that only --all moves it."""
    if found := _DATE.search(text):
        day, month, year, time, zone = found.groups()
        try:
            written = b"%s-%02d-%02dT%s%s" % (year, _MONTHS.index(month.lower()) + 1, int(day), time, zone)
            return max(datetime.fromisoformat(written.decode()).timestamp(), 0)
        except ValueError:
            pass
    return 0
