"""Cutting a message into its MIME parts, which stay byte ranges until somebody wants their content.

The library reads each header block, but the cutting is done here. Its own tree stops at 100 MiB, fails as a whole
over one bad part, and drops text that clients show: parts without headers, and bodies without their boundary.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mailguard.mime.fields import Fields
from mailguard.mime.headers import Head

_MEDIA_TYPE = re.compile(r"[\s\"']*([\w.+-]+)\s*/\s*([\w.+-]+)")
_TOKEN = re.compile(r"[\w-]+")
_BOUNDARY = re.compile(r"(?<![\w-])boundary(?:\*0)?\s*=\s*(?:\"([^\"]{1,200})|([^\s;\"]{1,200}))", re.IGNORECASE)
_CHARSET = re.compile(r"charset\s*=[\s\"']*([\w.:-]{1,50})", re.IGNORECASE)
_LIKELY_DELIMITER = re.compile(rb"^--([!-~][ -~]{0,200}?)[ \t]*\r?\ncontent-", re.MULTILINE | re.IGNORECASE)
_DELIMITER_END = re.compile(rb"(--)?[ \t]*+\r*+(?:\n|\Z)")
_SPACE = re.compile(rb"\s*+")


@dataclass(slots=True)
class Part:
    """`raw[start:end]` is its body, after a line break. `media_type` is in lower case, or empty if undeclared."""

    raw: bytes
    start: int
    end: int
    headers: Fields
    media_type: str = ""
    content_type: str = ""
    encoding: str = ""
    is_attached: bool = False

    @classmethod
    def of(cls, raw: bytes, head: Head, end: int) -> "Part":
        headers = Fields(head.block)
        part = cls(raw, head.body_start, end, headers)
        if values := headers.get("content-type"):
            part.content_type = values[0]
            if media_type := _MEDIA_TYPE.match(values[0]):
                part.media_type = f"{media_type[1]}/{media_type[2]}".lower()
        if (values := headers.get("content-transfer-encoding")) and (token := _TOKEN.search(values[0])):
            part.encoding = token[0].lower()
        if values := headers.get("content-disposition"):
            part.is_attached = values[0].lower().startswith("attachment")
        return part

    @property
    def charset(self) -> str:
        return charset[1] if (charset := _CHARSET.search(self.content_type)) else ""

    def body(self, most: int | None = None) -> bytes:
        return self.raw[self.start : self.end if most is None else min(self.end, self.start + most)]

    def boundary(self) -> tuple[bytes, bool]:
        """The boundary that the body uses, or nothing, and whether it is the declared one."""
        if declared := _BOUNDARY.search(self.content_type):
            boundary = (declared[1] or declared[2]).rstrip().encode()
            if next(self._delimiters(boundary), None):
                return boundary, True
        likely = _LIKELY_DELIMITER.search(self.raw, self.start, self.end)
        return likely[1] if likely else b"", False

    def children(self, boundary: bytes) -> Iterator[tuple[int, int]]:
        """The byte range of each part. Clients show what follows a closing delimiter if parts follow it too."""
        start = None
        for number, (line_start, line_end, closes) in enumerate(self._delimiters(boundary)):
            if start is None and closes and number:
                yield line_start, line_start  # an empty part, so that a flood of these meets the limit on parts
            elif start is not None:
                yield start, max(start, line_start - (2 if self.raw[line_start - 2] == ord("\r") else 1))
            start = None if closes else line_end
        if start is not None and not _SPACE.fullmatch(self.raw, start, self.end):
            yield start, self.end

    def _delimiters(self, boundary: bytes) -> Iterator[tuple[int, int, bool]]:
        """Where each delimiter line starts and ends, and whether it is a closing one."""
        dashed, at = b"\n--" + boundary, max(self.start - 1, 0)
        while (found := self.raw.find(dashed, at, self.end)) >= 0:
            rest = _DELIMITER_END.match(self.raw, found + len(dashed), self.end)
            if rest:
                yield found + 1, rest.end(), bool(rest[1])
                at = rest.end() - 1
            elif exact := re.compile(re.escape(dashed) + _DELIMITER_END.pattern).search(self.raw, found, self.end):
                at = exact.start()  # compiling costs too much for every message, but skips any number of near misses
            else:
                return
