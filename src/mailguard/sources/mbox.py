"""Splitting an mbox into messages, as a stream or by byte range.

Body lines may start with an unquoted "From ", so a boundary is a plausible separator line followed by headers. That
can be told from the bytes nearby, which lets workers start anywhere in the file. Only Content-Length cannot.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from mailguard.limits import MAX_MESSAGE_BYTES

HEAD_BYTES = 65_536
_CHUNK_BYTES = 1 << 18
_LOOK_AHEAD = 4096

_FIELD = rb"(?:\xef\xbb\xbf)?[!-9;-~]{1,100}[ \t]?:"
_DATED = re.compile(rb"From [^\n]{0,300}?\d:\d\d[^\n]{0,100}\n(?:>From [^\n]*\n)?" + _FIELD)
_YEAR = re.compile(rb"[^\n]*(?:\d{4}|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b)")
# Thunderbird writes "From " or "From - " alone. That proves little, so a header of real mail must follow.
_UNDATED = re.compile(
    rb"From (?:-|\S*@\S*|MAILER-DAEMON)?[ \t]*\r?\n(?:" + _FIELD + rb"[^\n]*\n(?:[ \t][^\n]*\n)*)*?"
    rb"(?i:x-mozilla-status|x-account-key|received|return-path|delivered-to|message-id|mime-version|from|date|subject):"
)
_PATCH = re.compile(rb"From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001")
_CONTENT_LENGTH = re.compile(rb"\ncontent-length:[ \t]*(\d{1,12})[ \t]*\r?\n", re.IGNORECASE)
_HEAD_END = re.compile(rb"\n\r?\n")
_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*")
_FROM_LINE = re.compile(rb"\nFrom ")
_QUOTED = re.compile(rb"\n>(?=>*From )")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Entry(NamedTuple):
    """One message. `raw` is None where it is past the size limit."""

    offset: int
    separator: bytes
    raw: bytes | None


@dataclass(frozen=True, slots=True)
class Dialect:
    """`counted`: its writer uses Content-Length. `patches`: made by git, whose separator is elsewhere body text.

    `lone_cr`: lines end in CR alone, as on classic Mac OS.
    """

    counted: bool = False
    patches: bool = False
    lone_cr: bool = False

    @classmethod
    def of(cls, head: bytes) -> Self:
        counted = _CONTENT_LENGTH.search(head, 0, HEAD_BYTES) is not None
        return cls(counted, _PATCH.match(head) is not None, b"\n" not in head)

    def with_lf(self, data: bytes) -> bytes:
        return data.replace(b"\r", b"\n") if self.lone_cr else data


def starts_mbox(head: bytes) -> bool:
    head = Dialect(lone_cr=b"\n" not in head).with_lf(head)
    start = _lead(head)
    return _is_separator(head[start : start + _LOOK_AHEAD], Dialect(patches=True))


def later_separator(head: bytes) -> int | None:
    """The offset of the first separator after the first line."""
    starts = (line.start() + 1 for line in _FROM_LINE.finditer(head, _lead(head)))
    return next((at for at in starts if _is_separator(head[at : at + _LOOK_AHEAD], Dialect())), None)


def split(
    stream: Readable, dialect: Dialect, start: int = 0, end: int = sys.maxsize, *, head: bytes = b""
) -> Iterator[Entry]:
    """The messages whose separators begin in `start`..`end`.

    `stream` stands one byte before `start`, or at 0; `head` is what was already taken from it.
    """
    window = _Window(stream, dialect, max(start - 1, 0), head)
    at = window.next_separator(start - 1, end, keep=start) if start else _lead(window.peek(0, HEAD_BYTES))
    while at < end and (line := window.peek(at, _LOOK_AHEAD)):
        separator = line[: line.find(b"\n") + 1 or None]
        first = at + len(separator)
        window.forget(at)
        following = window.counted_end(first) if dialect.counted else None
        if following is None:
            following = window.next_separator(first - 1, sys.maxsize, keep=first + MAX_MESSAGE_BYTES)
        raw = _unframed(window.take(first, following)) if following - first <= MAX_MESSAGE_BYTES else None
        yield Entry(at, separator, raw)
        at = following


def _lead(head: bytes) -> int:
    return lead.end() if (lead := _LEAD.match(head)) else 0


def _is_separator(line: bytes, dialect: Dialect) -> bool:
    if _DATED.match(line) and _YEAR.match(line):
        return dialect.patches or not _PATCH.match(line)
    return _UNDATED.match(line) is not None


def _unframed(raw: bytes) -> bytes:
    """Without the empty line before the next separator, and with one level of ">From " quoting removed."""
    if raw.endswith(b"\n\n"):
        raw = raw[:-1]
    elif raw.endswith(b"\n\r\n"):
        raw = raw[:-2]
    return _QUOTED.sub(b"\n", raw) if b">From " in raw else raw


class _Window:
    """The part of a stream that is still needed, addressed by offsets in the stream."""

    def __init__(self, stream: Readable, dialect: Dialect, base: int, head: bytes) -> None:
        self.stream, self.dialect, self.base, self.data = stream, dialect, base, bytearray(dialect.with_lf(head))

    @property
    def end(self) -> int:
        return self.base + len(self.data)

    def grow(self) -> bool:
        chunk = self.stream.read(_CHUNK_BYTES)
        self.data += self.dialect.with_lf(chunk)
        return bool(chunk)

    def forget(self, before: int) -> None:
        if before > self.base:
            del self.data[: before - self.base]
            self.base = before

    def peek(self, at: int, size: int) -> bytes:
        while self.end < at + size and self.grow():
            pass
        with memoryview(self.data) as view:
            return bytes(view[at - self.base : at - self.base + size])

    def take(self, start: int, end: int) -> bytes:
        taken = self.peek(start, end - start)
        self.forget(end)
        return taken

    def next_separator(self, at: int, end: int, keep: int) -> int:
        """The first separator after the line break at or past `at`. Once past `keep`, bytes are dropped as they go."""
        while at < end:
            found = self.data.find(b"\nFrom ", at - self.base)
            if found >= 0:
                at = self.base + found + 1
                if _is_separator(self.peek(at, _LOOK_AHEAD), self.dialect):
                    return at
            else:
                at = max(at, self.end - len(b"\nFrom"))
                if not self.grow():
                    return self.end
            if at > keep:
                self.forget(at)
        return at

    def counted_end(self, first: int) -> int | None:
        """Where Content-Length says that the message ends, if a separator or the end of the file is there."""
        self.peek(first + HEAD_BYTES, 0)
        start = first - 1 - self.base
        head_end = _HEAD_END.search(self.data, start, start + HEAD_BYTES)
        length = _CONTENT_LENGTH.search(self.data, start, head_end.end()) if head_end else None
        if not head_end or not length or int(length[1]) > MAX_MESSAGE_BYTES:
            return None
        end = self.base + head_end.end() + int(length[1])
        after = self.peek(end, _LOOK_AHEAD)
        line = after.lstrip(b"\r\n")
        following = end + len(after) - len(line)
        at_separator = self.peek(following - 1, 1) == b"\n" and _is_separator(line, self.dialect)
        return following if end <= self.end and (not line or at_separator) else None
