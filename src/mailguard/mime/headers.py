"""A header block -> decoded fields."""

import binascii
import re
from itertools import groupby
from typing import NamedTuple

from fast_mail_parser import PyMailMetadata, parse_email

from mailguard.limits import MAX_FIELD_BYTES, MAX_HEADER_BYTES
from mailguard.mime import charsets, transfer

_FIELD = rb"[!-9;-~]++:.*+(?:\n[ \t].*+)*+(?:\n|\Z)"
_FIELDS = re.compile(rb"(?:%b)*+" % _FIELD)
_OLD_STYLE_NAME = re.compile(rb"^([!-9;-~]++)[ \t]++:", re.MULTILINE)
_ANY_FIELD = re.compile(rb"^" + _FIELD, re.MULTILINE)
_MAIL_FIELD = re.compile(
    rb"^(?:from|to|cc|subject|date|received|reply-to|return-path|message-id|mime-version|(?:content|list|x)-[\w-]++)"
    rb"[ \t]*+:.*+(?:\n[ \t].*+)*+\n?(?:%b)*+" % _FIELD,
    re.MULTILINE | re.IGNORECASE,
)
_EMPTY_LINE = re.compile(rb"\n\r?\n")
_CHARSET = re.compile(rb"charset=\"?([\w-]+)", re.IGNORECASE)
_EIGHT_BIT_LINE = re.compile(rb"^[\0-\t\v-\x7f]*+[\x80-\xff].*", re.MULTILINE)
_MOST_GUESSES = 30  # the library reads later lines as UTF-8 or Latin-1
_ENCODED_WORD = re.compile(r"=\?([\w.:-]{1,40})(?:\*[\w-]{1,20})?\?([bq])\?([^?]*)\?=(?:\s+(?==\?))?", re.IGNORECASE)
_ADDRESS = re.compile(r"(?<![^\s<>\"(),;:])[^\s<>\"(),;:@]{1,100}@[^\s<>\"(),;:@]{1,255}")
_COMMENT = re.compile(r"\([^()]*\)")
_ANGLED = re.compile(r"<\s*([^<>@]{1,100}@[^<>@\s]{1,255})\s*>")
# Stores and clients write these. They differ between copies of one message, and some give its folder away.
_STORE_FIELDS = frozenset(
    {"status", "x-status", "x-keywords", "x-uid", "x-uidl", "x-imap", "x-imapbase", "x-tuid", "content-length", "lines"}
    | {"x-mozilla-status", "x-mozilla-status2", "x-mozilla-keys", "x-account-key", "x-gmail-labels", "x-gm-thrid"}
)


class Head(NamedTuple):
    """`block` holds only well-formed fields; `strays` are the lines between them that were none."""

    block: bytes
    body_start: int
    strays: bytes = b""


def find_head(raw: bytes, start: int, end: int) -> Head:
    """The header block at `start`. A line without a colon does not hide the fields after it."""
    limit = min(end, start + MAX_HEADER_BYTES)
    fields = _FIELDS.match(raw, start, limit)
    stop = fields.end() if fields else start
    if stop == limit:
        return Head(raw[start:stop], stop)
    if raw.startswith((b"\n", b"\r\n"), stop, end):
        return Head(raw[start:stop], raw.index(b"\n", stop) + 1)
    empty_line = _EMPTY_LINE.search(raw, stop, limit)
    block_end = empty_line.start() + 1 if empty_line else limit
    later = max((field.end() for field in _MAIL_FIELD.finditer(raw, stop, block_end)), default=stop)
    rest = _OLD_STYLE_NAME.sub(rb"\1:", raw[stop:later])  # RFC 5322, 4.5: "Subject : ..."
    body_start = empty_line.end() if empty_line and later == block_end else later
    return Head(raw[start:stop] + b"".join(_ANY_FIELD.findall(rest)), body_start, _ANY_FIELD.sub(b"", rest))


def is_mail_head(block: bytes) -> bool:
    return _MAIL_FIELD.search(block) is not None


def read_fields(block: bytes) -> PyMailMetadata:
    """Raises ParseError where the library refuses the block."""
    if len(block) > MAX_FIELD_BYTES:
        block = b"".join(field[:MAX_FIELD_BYTES].rstrip() + b"\n" for field in _ANY_FIELD.findall(block))
    if not block.isascii():
        declared = _CHARSET.search(block)
        charset = declared[1].decode() if declared else ""
        block = _EIGHT_BIT_LINE.sub(lambda line: charsets.decode(line[0], charset).encode(), block, _MOST_GUESSES)
    return parse_email(block, mode="metadata")


def by_name(fields: PyMailMetadata) -> dict[str, list[str]]:
    """With names in lower case, and without what stores add."""
    headers: dict[str, list[str]] = {}
    for written, values in fields.headers.items():
        name = written.lower()
        if name in headers:
            headers[name] += values
        elif name not in _STORE_FIELDS:
            headers[name] = values
    return headers


def shown_text(decoded: str, name: bytes, block: bytes) -> str:
    """A field as clients show it. They also decode words that touch other text, lie or split a character."""
    if "=?" not in decoded and "\ufffd" not in decoded:
        return decoded
    field = re.search(rb"^%b:(.*(?:\n[ \t].*)*)" % name, block, re.MULTILINE | re.IGNORECASE)
    return decode_words(" ".join(charsets.decode(field[1]).split())) if field else decoded


def decode_words(text: str) -> str:
    pieces: list[tuple[str, bytes]] = []
    at = 0
    for word in _ENCODED_WORD.finditer(text):
        if word.start() > at:
            pieces.append(("", text[at : word.start()].encode()))
        payload = word[3].encode()
        data = transfer.salvage_base64(payload) if word[2] in "bB" else binascii.a2b_qp(payload, header=True)
        pieces.append((word[1].lower(), data))
        at = word.end()
    runs = groupby(pieces, key=lambda piece: piece[0])
    return "".join(charsets.decode(b"".join(data for _, data in run), charset) for charset, run in runs) + text[at:]


def sender(fields: PyMailMetadata, written: str) -> tuple[str, str]:
    """Name and address. Phishers write From fields that no parser accepts, and that clients show all the same."""
    if (parsed := fields.from_) and "=?" not in (name := parsed.display_name or "") and "\ufffd" not in name:
        address = (_COMMENT.sub("", parsed.address) if "(" in parsed.address else parsed.address).strip()
        if "@" in address and (name or "<" not in written.lstrip("< ")):
            return name, address.lower()
    found = [*_ANGLED.finditer(written)] or [*_ADDRESS.finditer(written)]
    if not found:
        return written.strip(" \t\"'<>,;"), ""
    last = found[-1]
    name = written[: last.start()].strip(" \t\"'<>,;") or written[last.end() :].strip(" \t\"'<>(),;")
    return name, last[0].strip("<> \t").lower()
