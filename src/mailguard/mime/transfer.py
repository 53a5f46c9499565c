"""Undoing a Content-Transfer-Encoding, as far as the bytes allow."""

import binascii
import re
import string
from contextlib import suppress
from itertools import islice

_NOT_BASE64 = bytes(set(range(256)) - set(f"{string.ascii_letters}{string.digits}+/=".encode()))
_UNPADDED_RUN = re.compile(rb"[^=]{2,}")
_MOST_RUNS = 2_000_000
# List servers append a plain footer to encoded bodies, and some senders never encode at all.
_PROSE_LINE = re.compile(
    rb"^(?:-- ?\r?$|[-_]{5}|[!-~]{1,30}[ \t]+[!-~]{1,30}[ \t]+[!-~]|<[A-Za-z!]|[ -~]{0,80}+[\x80-\xff]{4})",
    re.MULTILINE,
)
_BASE64_LINES = re.compile(rb"^(?:[A-Za-z0-9+/]{40,}+=*+\r?(?:\n|\Z))++(?:[A-Za-z0-9+/]++=*+\r?$)?", re.MULTILINE)
_NOT_CONTROL = b"\t\n\r\x1b" + bytes(range(32, 256))
_TELLING_BYTES = 100
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
_UU_LINE = re.compile(rb"^[!-M][ -`]+", re.MULTILINE)


def decode(body: bytes, encoding: str) -> tuple[bytes, bool]:
    """The content, and whether its encoding was sound."""
    if encoding == "base64":
        try:
            content = binascii.a2b_base64(body.translate(None, b" \t\r\n"), strict_mode=True)
        except binascii.Error:
            return salvage_base64(body), False
        return content, not (b" " in body and _PROSE_LINE.search(body))  # words are base64 letters too
    if encoding == "quoted-printable":
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", body)), True
    if "uue" in encoding:
        lines = bytearray()
        for line in _UU_LINE.finditer(body):
            with suppress(binascii.Error):
                lines += binascii.a2b_uu(line[0])
        return bytes(lines), True
    return body, True


def salvage_base64(body: bytes) -> bytes:
    """As clients do: skip foreign characters, start afresh after padding, and keep a cut-off end."""
    content = bytearray()
    for run in islice(_UNPADDED_RUN.finditer(body.translate(None, _NOT_BASE64)), _MOST_RUNS):
        letters = run[0]
        content += binascii.a2b_base64((letters[:-1] if len(letters) % 4 == 1 else letters) + b"==")
    return bytes(content)


def salvage_text(body: bytes) -> bytes:
    """Text whose base64 is broken: all that decodes, then the prose among it."""
    prose = _PROSE_LINE.search(body)
    whole = salvage_base64(body)
    if not prose:
        return whole
    before, rest = salvage_base64(body[: prose.start()]), body[prose.start() :]
    # What looks like prose may be a decoy, or base64 with spaces in it. Real prose decodes to a tenth control bytes.
    after = whole[len(before) :]
    if len(after) > _TELLING_BYTES and 50 * len(after.translate(None, _NOT_CONTROL)) < len(after):
        return whole
    return b"\n".join([before, *map(salvage_base64, _BASE64_LINES.findall(rest)), _BASE64_LINES.sub(b"", rest)])
