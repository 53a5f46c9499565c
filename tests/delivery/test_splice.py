import email
import random

import pytest

from mailguard.delivery.splice import STATUS, splice

FIELDS = {STATUS: "No"}
OURS = b"X-Spam-Status: No\n"
SEPARATOR = b"From pat@example.org Mon Dec 14 12:00:00 2026\n"

KEPT = [b"Received", b"Subject", b"To", b"X-Spam-Flagged", b"X-Spam-Report", b"Old-X-Spam-Flag", b"X-Spam"]
DROPPED = [b"X-Spam-Flag", b"x-spam-status", b"X-SPAM-LEVEL", b"X-Spam-Flag \t"]
WORDS = [b"YES", b"X-Spam-Flag: YES", b"\xff\xfe", b"\0", b"\x0b\x0c\x1c\x85", b":", b" ", b"From ", b"=?utf-8?q?=0A?="]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (b"A: b\n\ntext", OURS + b"A: b\n\ntext"),
        (b"A: b", OURS + b"A: b"),
        (b"A: b\r\n\r\n", b"X-Spam-Status: No\r\nA: b\r\n\r\n"),
        (SEPARATOR + b"A: b\r\n\r\n", SEPARATOR + b"X-Spam-Status: No\r\nA: b\r\n\r\n"),
        (b"From : pat\n\n", OURS + b"From : pat\n\n"),
        (b"Return-Path:\n <a@b>\nA: b\n", b"Return-Path:\n <a@b>\n" + OURS + b"A: b\n"),
        (b"Return-Path: <a@b>", OURS + b"Return-Path: <a@b>"),
        (b"\xef\xbb\xbfX-Spam-Flag: YES\nA: b\n", b"\xef\xbb\xbf" + OURS + b"A: b\n"),
        (b" yes\nA: b\n", b" yes\n" + OURS + b"A: b\n"),
        (b"A: b\nstray\nX-Spam-Flag: YES\n\n", OURS + b"A: b\nstray\n\n"),
        (b"A: b\nX-Spam-Flag: YES", OURS + b"A: b\n"),
        (b"A: b\n\r\nX-Spam-Flag: YES\n", OURS + b"A: b\n\r\nX-Spam-Flag: YES\n"),
    ],
)
def test_where_the_headers_go(raw, expected):
    assert splice(raw, FIELDS) == expected


@pytest.mark.parametrize(
    "raw",
    [b"", b"just text\n", b"\nA: b\n", SEPARATOR, b"X-Spam-Flag: NO\rA: b\r\rtext\r\n", "A: b\n\n".encode("utf-16")],
)
def test_what_has_no_header_lines_stays_as_it_is(raw):
    assert splice(raw, FIELDS) == raw


@pytest.mark.parametrize("value", ["No\nBcc: a@b", "No\r", "No\r\n\r\ntext", "No\0", "No\x85", "No\u2028", "Nö"])
def test_no_new_line_gets_into_a_header(value):
    with pytest.raises(ValueError, match="one line"):
        splice(b"A: b\n\n", {STATUS: value})


@pytest.mark.parametrize("seed", range(4))
def test_only_our_headers_change(seed):
    """Each message is built from known pieces, so the right answer needs no parser."""
    dice = random.Random(seed)

    def text():
        return b"".join(dice.choices(WORDS, k=dice.randrange(4)))

    for _ in range(500):
        end = dice.choice([b"\n", b"\r\n"])
        lead = dice.choice([b"", SEPARATOR]) + dice.choice([b"", b"Return-Path: <a@b>" + end])
        names = dice.choices(KEPT + DROPPED, k=dice.randrange(1, 8))
        folds = [end + b" ", end + b"\t"]
        fields = [
            name + b":" + dice.choice(folds).join(text() for _ in range(dice.randint(1, 3))) + end for name in names
        ]
        body = dice.choice([b"", end + end.join([text(), dice.randbytes(40), b"X-Spam-Flag: YES", text()])])
        kept = b"".join(field for name, field in zip(names, fields, strict=True) if name in KEPT)

        tagged = splice(lead + b"".join(fields) + body, FIELDS)

        assert tagged == lead + OURS.replace(b"\n", end) + kept + body
        parsed = email.message_from_bytes(tagged)
        assert (parsed.get_all(STATUS), parsed["X-Spam-Flag"], parsed["X-Spam-Level"]) == (["No"], None, None)


@pytest.mark.parametrize("seed", range(4))
def test_any_bytes_survive_and_tagging_twice_is_tagging_once(seed):
    dice = random.Random(seed)
    pieces = [
        b"\n",
        b"\n",
        b"\r\n",
        b"\r",
        b" ",
        b"\t",
        b":",
        b"A: b",
        b"Return-Path:",
        b"From ",
        b"\xef\xbb\xbf",
        b"\0",
    ]
    for _ in range(2000):
        raw = b"".join(dice.choices(pieces, k=dice.randrange(15)))
        tagged = splice(raw, FIELDS)
        assert tagged.replace(OURS, b"").replace(OURS.replace(b"\n", b"\r\n"), b"") == raw
        assert splice(tagged, FIELDS) == tagged
