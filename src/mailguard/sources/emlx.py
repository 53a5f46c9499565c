"""Apple Mail's files: a byte count, the message, then a property list.

A `.partial.emlx` has empty attachments. Their files lie in `Attachments/<message>/<part number>/`, beside `Messages/`.
"""

import base64
import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fast_mail_parser import ParseError

from mailguard.limits import MAX_MESSAGE_BYTES, MAX_NESTING, MAX_PARTS
from mailguard.mime.headers import find_head
from mailguard.mime.parts import Part
from mailguard.sources.mail import Mark
from mailguard.sources.marks import marks_of_bits

COUNT = re.compile(rb"(\d{1,12})[ \t]*\r?\n")
_PROPERTIES = re.compile(rb"\s*<\?xml[^>]*>\s*<!DOCTYPE plist")
_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_FLAG_BITS = {1 << 0: Mark.SEEN, 1 << 1: Mark.DELETED, 1 << 2: Mark.ANSWERED, 1 << 4: Mark.FLAGGED}
_DETACHED = b"x-apple-content-length:"


def unwrap(data: bytes, path: Path) -> tuple[bytes, Mark, tuple[str, ...]]:
    """The message, its marks, and what is missing from it."""
    count = COUNT.match(data)
    if not count:
        return data, Mark.NONE, ()
    end = count.end() + int(count[1])
    if not _PROPERTIES.match(data, end) and end != len(data):  # a wrong count must not cut the message short
        end = properties.start() if (properties := _PROPERTIES.match(data, data.rfind(b"<?xml"))) else len(data)
    flags = _FLAGS.search(data, end)
    raw, marks = data[count.end() : end], marks_of_bits(int(flags[1]) if flags else 0, _FLAG_BITS)
    if not path.name.lower().endswith(".partial.emlx"):
        return raw, marks, ()
    raw, absent = _with_attachments(raw, path.absolute().parent.parent / "Attachments" / path.name.partition(".")[0])
    return raw, marks, (f"Apple Mail has not stored {absent} of its attachments or pictures",) if absent else ()


def _with_attachments(raw: bytes, folder: Path) -> tuple[bytes, int]:
    pieces, at, absent, room = [], 0, 0, MAX_MESSAGE_BYTES - len(raw)
    for number, part in islice(_detached_parts(raw, 0, len(raw), ()), MAX_PARTS):
        content = _stored(folder / (".".join(map(str, number)) or "1"), room // 2)
        if content is None:
            absent += 1
            continue
        if part.encoding == "base64":
            content = base64.encodebytes(content)
        elif part.encoding == "quoted-printable":
            content = binascii.b2a_qp(content)
        # An empty body shares its line break with the next delimiter, so the head may lack its empty line.
        pieces += [raw[at : part.start].rstrip(b"\r\n"), b"\n\n", content]
        at, room = part.end, room - len(content)
    return b"".join([*pieces, raw[at:]]), absent


def _detached_parts(
    raw: bytes, start: int, end: int, number: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], Part]]:
    """Numbered as IMAP does (RFC 3501, 6.4.5)."""
    head = find_head(raw, start, end)
    try:
        part = Part.of(raw, head, end)
    except ParseError:
        return
    if _DETACHED in head.block.lower() and not part.body(100).strip():
        yield number, part
    elif len(number) < MAX_NESTING and part.media_type.startswith("multipart/") and (boundary := part.boundary()[0]):
        for index, (first, last) in enumerate(islice(part.children(boundary), MAX_PARTS), start=1):
            yield from _detached_parts(raw, first, last, (*number, index))


def _stored(folder: Path, most: int) -> bytes | None:
    """By its folder alone: the name in the message is the sender's, and Apple does not always keep it."""
    with suppress(OSError):
        for file in sorted(folder.iterdir()):
            if file.name != ".DS_Store" and not file.name.startswith("._") and file.is_file():
                return file.read_bytes() if file.stat().st_size <= most else None
    return None
