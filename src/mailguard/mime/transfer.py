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
_PROSE_LINE = re.compile(rb"^(?:-- ?\r?$|[-_]{5}|[!-~]{1,30}[ \t]+[!-~]{1,30}[ \t]+[!-~])", re.MULTILINE)
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
_UU_LINE = re.compile(rb"^[!-M][ -`]+", re.MULTILINE)


def decode(body: bytes, encoding: str) -> tuple[bytes, bool]:
    """The content, and whether its encoding was sound."""
    if encoding == "base64":
        try:
            return binascii.a2b_base64(body.translate(None, b" \t\r\n"), strict_mode=True), True
        except binascii.Error:
            return salvage_base64(body), False
    if encoding == "quoted-printable":
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", body)), True
    if "uue" in encoding:
        content = bytearray()
        for line in _UU_LINE.finditer(body):
            with suppress(binascii.Error):
                content += binascii.a2b_uu(line[0])
        return bytes(content), True
    return body, True


def salvage_base64(body: bytes) -> bytes:
    """As clients do: skip foreign characters, start afresh after padding, and keep a cut-off end."""
    content = bytearray()
    for run in islice(_UNPADDED_RUN.finditer(body.translate(None, _NOT_BASE64)), _MOST_RUNS):
        letters = run[0]
        content += binascii.a2b_base64((letters[:-1] if len(letters) % 4 == 1 else letters) + b"==")
    return bytes(content)


def salvage_text(body: bytes) -> bytes:
    """Text whose base64 is broken: decoded up to the first line of prose, and raw from there."""
    prose = _PROSE_LINE.search(body)
    if not prose:
        return salvage_base64(body)
    decoded = salvage_base64(body[: prose.start()]) + b"\n" + body[prose.start() :]
    # The prose may be a decoy, which a client skips on its way to more base64.
    rest = b"".join(re.findall(rb"^[A-Za-z0-9+/]{40,}=*", body[prose.start() :], re.MULTILINE))
    return decoded + b"\n" + salvage_base64(rest)
