import io
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailguard.sources import mbox

SEPARATOR = b"From pat@example.org Mon Mar  3 09:15:00 2025\n"
SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)
TRICKY_LINES = [
    b"From here on, it is all downhill",
    b"From Russia with love\nYear: 1963",
    b"From 9:30 to 10:30\nRoom: 12",
    b"From pat@example.org Mon Mar  3 09:15:00 2025\nis what a separator looks like",
    b"From " + b"a1" * 20 + b" Mon Sep 17 00:00:00 2001\nFrom: Pat <pat@example.org>\nSubject: [PATCH] Fix it",
    b"From: not a separator",
    b"",
    b"caf\xe9 \0",
]
bodies = st.lists(st.sampled_from(TRICKY_LINES), max_size=6).map(lambda lines: b"\n".join([*lines, b"end\n"]))
mailboxes = st.lists(bodies.map(lambda body: b"Subject: hello\n\n" + body), min_size=1, max_size=5)


class Trickle(io.BytesIO):
    """Hands out a few bytes at a time, so that every look-ahead crosses the end of a read."""

    def read(self, size=-1):
        return super().read(min(size, 7))


def entries(data, start=0, end=10**9, stream=io.BytesIO):
    return list(mbox.split(stream(data[max(start - 1, 0) :]), mbox.Dialect.of(data), start, end))


def messages(data, **options):
    return [entry.raw for entry in entries(data, **options)]


@SEEDED
@given(mailboxes, st.sampled_from([b"\n", b"\r\n"]), st.sampled_from([io.BytesIO, Trickle]), st.booleans())
def test_what_was_written_comes_back(written, line_end, stream, quoted):
    stored = [raw.replace(b"\nFrom ", b"\n>From ") if quoted else raw for raw in written]
    data = b"".join(SEPARATOR + raw + b"\n" for raw in stored).replace(b"\n", line_end)
    assert messages(data, stream=stream) == [raw.replace(b"\n", line_end) for raw in written]


@SEEDED
@given(
    st.lists(st.sampled_from([*TRICKY_LINES, SEPARATOR + b"To: x", b"From - \nDate: x"]) | st.binary(max_size=9)),
    st.lists(st.integers(1, 900), unique=True),
)
def test_ranges_hold_each_message_once_wherever_the_cuts_fall(lines, cuts):
    data = SEPARATOR + b"Subject: first\n" + b"\n".join(lines)
    pieces = [entries(data, start, end) for start, end in pairwise([0, *sorted(cuts), 10**9])]
    assert [entry for piece in pieces for entry in piece] == entries(data)


@pytest.mark.parametrize(
    "separator",
    [
        b"From \n",
        b"From - \n",
        b"From -\r\n",
        b"From - Mon Mar 03 09:15:00 2025\n",
        b"From 1844347792267117879@xxx Fri Sep 26 17:18:40 +0000 2025\n",
        b"From MAILER-DAEMON Mon Mar  3 09:15 CET 2025\n",
        "From zoë@example.org Mon Mar  3 09:15:00 2025\n".encode(),
        b'From "pat smith"@example.org  Mon, 3 Mar 2025 09:15:00 +0100\n',
    ],
)
def test_separators_as_programs_write_them(separator):
    data = (separator + b"X-Note: a\nSubject: hello\n\ntext\n\n") * 2
    assert mbox.starts_mbox(data)
    assert messages(data) == [b"X-Note: a\nSubject: hello\n\ntext\n"] * 2


def test_one_level_of_quoting_is_removed():
    assert messages(SEPARATOR + b"Subject: a\n\n>From x\n>>From y\n") == [b"Subject: a\n\nFrom x\n>From y\n"]


def test_content_length_keeps_a_quoted_mailbox_inside_its_message():
    body = b"Look:\n\n" + SEPARATOR + b"Subject: inner\n\ninner text\n"
    raw = b"Subject: outer\nContent-Length: %d\n\n%b" % (len(body), body)
    assert messages((SEPARATOR + raw + b"\n") * 2) == [raw, raw]


@pytest.mark.parametrize("length", [0, 3, 40, 10**6, 10**11])
def test_a_wrong_content_length_is_ignored(length):
    raw = b"Subject: a\nContent-Length: %d\n\nsome text\n" % length
    assert messages((SEPARATOR + raw + b"\n") * 3) == [raw] * 3


def test_a_content_length_that_ends_in_mid_line_is_ignored():
    """A worker that started there would find no separator, and the rest of the message would be lost."""
    raw = b"Content-Length: 5\n\ntext " + SEPARATOR + b"Subject: quoted\n"
    assert messages(SEPARATOR + raw) == [raw]


def test_git_patches_are_messages_in_a_file_of_patches():
    assert len(messages((TRICKY_LINES[4] + b"\n\ntext\n\n") * 3)) == 3


def test_a_message_past_the_limit_is_reported_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(mbox, "MAX_MESSAGE_BYTES", 1000)
    data = SEPARATOR + b"Subject: big\n\n" + b"x\n" * 400_000 + SEPARATOR + b"Subject: small\n\n"
    assert messages(data) == [None, b"Subject: small\n"]
