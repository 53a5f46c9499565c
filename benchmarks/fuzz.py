"""Fuzz the mbox splitter or the parser with atheris (`pip install atheris`).

    python benchmarks/fuzz.py splitter -max_total_time=600
    python benchmarks/fuzz.py parser -max_total_time=600

Further options go to libFuzzer. It saves an input that fails in the current folder; give that file to replay it.
"""

import io
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import atheris
from PIL import Image

with atheris.instrument_imports(include=["mailguard"]):
    from mailguard.message import parse_unguarded
    from mailguard.pictures import PictureError, frames, inspect
    from mailguard.sources import emlx, mbox
    from mailguard.sources.kinds import kind_of
    from mailguard.sources.mail import Place
    from mailguard.sources.marks import with_mbox_notes

SEPARATOR = b"From pat@example.org Mon Mar  3 09:15:00 2025\n"
# atheris cannot see into regular expressions, so it is told the words that they look for.
WORDS = r"""
    \nFrom\x20|\n>From\x20|From\x20-\x20\n|\r\n|\n\n|\nContent-Length:\x20|\nX-Mozilla-Status:\x200008|\nStatus:\x20RO|
    \nX-Gmail-Labels:\x20|\nReceived:\x20|\nFrom:\x20|\nSubject:\x20|\nContent-Type:\x20|\nContent-Transfer-Encoding:\x20|
    \nContent-Disposition:\x20attachment|\nX-Apple-Content-Length:\x201|base64|quoted-printable|x-uuencode|;boundary=|
    ;charset=|;name*=utf-8''|multipart/alternative|multipart/digest|message/rfc822|text/html|image/png|
    application/pkcs7-mime|=?utf-8?b?|=?utf-7?q?|?=|utf-7|utf-16|utf-32|iso-2022-jp|iso-2022-kr|hz|gb2312|big5|\x1b$B|
    \xef\xbb\xbf|\xff\xfe|\n--b\n|\n--b--\n|<style>|</style>|<table>|<svg>|<select>|<template>|<frameset>|<a\x20href=x>|
    <p\x20hidden>|\x20style=|\x20class=a|display:none|font-size:0|visibility:hidden|.a{|@media{|&#|<img\x20src=data:,|
    -----BEGIN\x20PGP\x20MESSAGE-----\n
"""
PAGE = (
    b"<style>.a,#b{display:none}p{font-size:9px}</style><div style=font-size:0>a<p class=a>b</p><i>c</i></div>"
    b"<a href=http://example.org>d</a><img src='data:image/gif;base64,R0lGODlh'>"
)
MESSAGES = [
    b"From: =?utf-8?q?Zo=C3=AB?= <zoe@example.org>\nSubject: =?koi8-r?b?89DBzQ==?=\n\ncaf\xe9 http://example.org\n",
    b"Date: Mon, 3 Mar 2025 09:15:00 +0100\nContent-Type: text/html; charset=utf-8\n\n" + PAGE,
    b"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Transfer-Encoding: base64\n\naGk=\n--b\n"
    b"Content-Type: message/rfc822\n\nSubject: inner\nContent-Transfer-Encoding: quoted-printable\n\na=3D\n--b--\n",
    b"X-Gmail-Labels: Spam\nX-Mozilla-Status: 0001\nContent-Length: 5\n\ntext\n",
]


def check_splitter(data: bytes) -> None:
    """Nothing raises, no byte is lost, and the messages are the same wherever the file is cut."""
    kind_of(data)
    emlx.unwrap(data, Path("/nowhere/Messages/1.partial.emlx"))
    data = SEPARATOR + b"To: x\n" + data
    dialect = mbox.Dialect.of(data)
    whole = list(mbox.split(io.BytesIO(data), dialect))
    kept = b"".join(entry.separator + (entry.raw or b"") for entry in whole)
    assert kept.translate(None, b">\r\n") == data.translate(None, b">\r\n")
    for entry in whole:
        with_mbox_notes(Place("", "", ""), entry.separator, entry.raw or b"")
    cuts = [entry.offset for entry in whole] if dialect.counted else range(0, len(data), 1 + len(data) // 5)
    pieces = [
        entry
        for start, end in pairwise([*cuts, sys.maxsize])
        for entry in mbox.split(io.BytesIO(data[max(start - 1, 0) :]), dialect, start, end)
    ]
    assert pieces == whole


def check_parser(data: bytes) -> None:
    """Nothing raises, all text can be encoded, and a message that cannot be scored says why."""
    message = parse_unguarded(data)
    assert message.scorable or message.problems
    assert message.fingerprint
    assert message.timestamp is None or isinstance(message.timestamp, float)
    "".join([message.hidden_text, message.sender_name, *(url + text for url, text in message.links)]).encode()
    for picture in message.pictures:
        if inspect(picture)[0] > 100_000:  # large ones only slow the search down
            continue
        try:
            assert all(frame.size == (16, 16) and frame.mode == "RGB" for frame in frames(picture, 16))
        except PictureError as error:
            assert str(error)


def pictures() -> list[bytes]:
    stored = []
    for kind in ("JPEG", "PNG", "GIF", "WEBP"):
        Image.new("RGB", (100, 24), "red").save(file := io.BytesIO(), kind)
        stored += [file.getvalue(), b"Content-Type: image/png\n\n" + file.getvalue()]
    return stored


def main() -> None:
    target, *options = sys.argv[1:] or [""]
    if target not in ("splitter", "parser"):
        sys.exit(__doc__)
    seeds = MESSAGES + pictures()
    if target == "splitter":
        seeds = [form for raw in MESSAGES for form in ((raw + b"\n" + SEPARATOR) * 2, b"%d\n%b" % (len(raw), raw))]
    with tempfile.TemporaryDirectory() as folder:
        corpus, dictionary = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_bytes(seed)
        words = "".join(WORDS.split()).replace(r"\n", r"\x0a").replace(r"\r", r"\x0d").split("|")
        dictionary.write_text("".join(f'"{word}"\n' for word in words))
        inputs = [] if any(not option.startswith("-") for option in options) else [str(corpus)]
        check = check_splitter if target == "splitter" else check_parser
        atheris.Setup([sys.argv[0], f"-dict={dictionary}", "-max_len=4096", "-timeout=20", *options, *inputs], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
