"""Bytes -> text, whether the declared charset is right, wrong, unknown or missing."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache

_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# Names that mail uses and Python lacks, and charsets whose senders mean the larger Windows one.
_MEANT = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "sjis": "cp932",
    "windows-31j": "cp932",
    "euc_kr": "cp949",
    "iso2022_jp": "iso2022_jp_ext",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso8859-8",
    "iso-8859-6-i": "iso8859-6",
    "unicode-1-1-utf-7": "utf-7",
}
# Codecs that no client offers (EBCDIC, punycode, escapes) would turn readable spam into noise. ASCII, Latin-1 and
# Windows-1252 are missing too: senders claim those for anything.
_BELIEVED = re.compile(
    r"utf-(?:7|16|32)|iso8859-(?!1$)|iso2022|cp(?:125[^2]|8[56]\d|874|9\d\d|437)$|koi8|mac-|gb|big5|euc|hz|tis"
)
_SEVEN_BIT = ("utf-7", "iso2022", "hz")
# Western text has few accented letters in a row, and other scripts have little else.
_OTHER_SCRIPT = re.compile(rb"[\x81-\xff](?:[\x81-\xff]{3}|[@-~\x80-\xfe](?:[\x81-\xfe][@-~\x80-\xfe]){5})")
_CYRILLIC = "оеаинтсрвл"
_KANA = "のにはをたがでてとしいますなかれらるっンースー"
_COMMONEST_LETTERS = {
    "cp1251": _CYRILLIC,
    "koi8-r": _CYRILLIC,
    "cp1256": "اليمونرتبة",
    "gb18030": "的一是不了在有我人这中大为上个们到时国来要会可以您你发公司请件本费电优",
    "cp950": "的一是不了在有我人這中大為上個們到時國來要會可以您你發公司請件本費電優",
    "cp932": _KANA,
    "euc_jp": _KANA,
    "cp949": "이다는의에을를하가고지니한서로기사요습",
}
_SAMPLE_BYTES = 1000
_ASCII = bytes(range(128))


def decode(data: bytes, charset: str = "") -> str:
    """Never fails. What the bytes prove comes before what the sender claims."""
    codec = _codec(charset[:50])
    if marked := _BYTE_ORDER_MARKS.get(data[:3]) or _BYTE_ORDER_MARKS.get(data[:2]):
        return data.decode(marked, "replace")
    if codec.startswith(("utf-16", "utf-32")):
        if b"\0" in data:
            order = "" if codec.endswith("e") else "-be" if data[::2].count(0) > data[1::2].count(0) else "-le"
            return data.decode(codec + order, "replace")
        codec = ""
    if data.isascii():
        if codec.startswith(_SEVEN_BIT) or (b"\x1b" in data and b"\x1b$B" in data):
            # The round trip replaces the lone surrogates that UTF-7 can spell.
            with suppress(RuntimeError):  # CPython's ISO 2022 decoder raises it on some escapes
                codec = codec if codec.startswith(_SEVEN_BIT) else "iso2022_jp_ext"
                return data.decode(codec, "replace").encode(errors="replace").decode()
        return data.decode()
    # Text in another charset is next to never valid UTF-8 by chance.
    with suppress(UnicodeDecodeError):
        return data.decode()
    high_bytes = len(data.translate(None, _ASCII))
    codec = "" if codec.startswith(_SEVEN_BIT) else codec
    text = data.decode(codec or "utf-8", "replace")
    if text.count("\ufffd") * 8 <= high_bytes:
        return text
    return data.decode(_guess(data) or codec or "cp1252", "replace")


@lru_cache(maxsize=256)
def _codec(charset: str) -> str:
    label = charset.lower().removeprefix("x-")
    try:
        name = codecs.lookup(_MEANT.get(label, label)).name
    except (LookupError, ValueError):
        return ""
    return _MEANT.get(name, name) if _BELIEVED.match(name) else ""


def _guess(data: bytes) -> str:
    """The charset in which most of the text is its language's commonest letters, if any stands out."""
    run = _OTHER_SCRIPT.search(data, 0, 50_000)
    if not run:
        return ""
    sample = data[run.start() : run.start() + _SAMPLE_BYTES]
    high_bytes = len(sample.translate(None, _ASCII))

    def share(codec: str) -> float:
        text, letters = sample.decode(codec, "replace"), _COMMONEST_LETTERS[codec]
        # Ten letters are about 65% of an alphabet's text; these few are about 20% of CJK text, at two bytes each.
        weight = 1.5 if len(letters) == 10 else 10
        return (weight * sum(map(text.count, set(letters))) - 4 * text.count("\ufffd")) / high_bytes

    best = max(_COMMONEST_LETTERS, key=share)
    return best if share(best) > 0.6 else ""
