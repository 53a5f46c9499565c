"""A header block -> decoded fields."""

import re
from email.errors import HeaderParseError
from email.header import decode_header
from typing import NamedTuple

from fast_mail_parser import ParseError, PyMimePartMetadata, parse_email, parse_email_tree

from mailguard.limits import MAX_FIELD_BYTES, MAX_HEADER_BYTES
from mailguard.mime import charsets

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
_SHOWN_FIELDS = {name: re.compile(rb"\n(?i:%b):(.*+(?:\n[ \t].*+)*+)" % name) for name in (b"from", b"subject")}
_SHOWN_BYTES = 2_000  # decode_header takes quadratic time
_ADDRESS = re.compile(r"(?<![^\s<>\"(),;:])[^\s<>\"(),;:@]{1,100}@[^\s<>\"(),;:@]{1,255}")
_COMMENT = re.compile(r"\([^()]*\)")
_ANGLED = re.compile(r"<\s*([^<>@]{1,100}@[^<>@\s]{1,255})\s*>")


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


def read_fields(block: bytes) -> PyMimePartMetadata:
    """Raises ParseError where the library refuses the block."""
    if len(block) > MAX_FIELD_BYTES:
        block = b"".join(field[:MAX_FIELD_BYTES].rstrip() + b"\n" for field in _ANY_FIELD.findall(block))
    return parse_email_tree(block, mode="metadata")


def by_name(fields: PyMimePartMetadata) -> dict[str, list[str]]:
    """With names in lower case."""
    written = fields.headers
    headers = dict(zip(map(str.lower, written), written.values(), strict=True))
    if len(headers) < len(written):  # one name in two spellings
        headers = {}
        for name, values in written.items():
            headers.setdefault(name.lower(), []).extend(values)
    return headers


def shown_text(decoded: str, name: bytes, block: bytes) -> str:
    """A field as clients show it. Spammers count on their decoding words that touch other text, which RFC 2047 bars."""
    if "=?" not in decoded and "\ufffd" not in decoded:
        return decoded
    field = _as_written(name, block)
    return decode_words(field) if b"=?" in field else decoded


def decode_words(field: bytes) -> str:
    """A field's text, with its encoded words (RFC 2047) decoded."""
    field = b" ".join(field[:_SHOWN_BYTES].split())
    try:
        runs = decode_header(field.decode("latin-1"))
    except HeaderParseError:
        return charsets.decode(field)
    return "".join(charsets.decode(run if isinstance(run, bytes) else field, charset or "") for run, charset in runs)


def sender(block: bytes, written: str) -> tuple[str, str]:
    """Name and address. Phishers write From fields that no parser accepts, and that clients show all the same."""
    try:
        parsed = parse_email(b"From:" + _as_written(b"from", block), mode="metadata").from_
    except ParseError:
        parsed = None
    if parsed and "=?" not in (name := parsed.display_name or "") and "\ufffd" not in name:
        address = (_COMMENT.sub("", parsed.address) if "(" in parsed.address else parsed.address).strip()
        if "@" in address and (name or "<" not in written.lstrip("< ")):
            return name, address.lower()
    found = [*_ANGLED.finditer(written)] or [*_ADDRESS.finditer(written)]
    if not found:
        return written.strip(" \t\"'<>,;"), ""
    last = found[-1]
    name = written[: last.start()].strip(" \t\"'<>,;") or written[last.end() :].strip(" \t\"'<>(),;")
    return name, last[0].strip("<> \t").lower()


def _as_written(name: bytes, block: bytes) -> bytes:
    return field[1][:_SHOWN_BYTES] if (field := _SHOWN_FIELDS[name].search(b"\n" + block)) else b""
