"""Bytes -> text, by libraries. The parser follows the WHATWG Encoding Standard, as mail clients do."""

import re

from fast_mail_parser import parse_email

_ASCII_WORDS = re.compile(rb' [A-Za-z]{2,30}+(?: [A-Za-z]{2,30}+ |="?[a-z]{3})')  # of prose, or of a tag


def decode(data: bytes, charset: str = "") -> str:
    """Spammers claim UTF-16 or the like for ASCII, to turn it into noise. A charset that loses words is a lie."""
    text = _as_declared(data, charset) if charset else _as_detected(data)
    words = len(text) != len(data) and _ASCII_WORDS.search(data)
    return data.decode(errors="replace") if words and words[0].decode() not in text else text


def _as_declared(data: bytes, charset: str) -> str:
    return "".join(parse_email(b"Content-Type: text/plain; charset=%b\n\n%b" % (charset.encode(), data)).text_plain)


def _as_detected(data: bytes) -> str:
    if data.isascii():
        return data.decode()
    import chardet  # slow to load, and few messages need it

    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB)
    return data.decode(found["encoding"] or "utf-8", "replace")
