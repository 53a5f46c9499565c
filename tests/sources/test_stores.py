"""The same messages, stored in every way, must read the same."""

import base64
import gzip
import json
import re
from itertools import cycle

import pytest

from mailguard.message import parse
from mailguard.sources.discovery import discover
from mailguard.sources.mail import Mark, Role
from sample_mail import drawing, letter

SEPARATOR = b"From pat@example.org Mon Mar  3 09:15:00 2025\n"
PICTURE = drawing(True, 1)
LETTERS = [
    letter("Dear Sam,\n\nFrom Monday on we meet at nine.\nFrom here it is a short walk.\n", subject="Times"),
    letter("<p>Grüße aus <a href='https://example.org/'>Köln</a></p>", subject="Grüße", html=True),
    letter("See the picture.", subject="Picture", picture=PICTURE),
]
PLIST = b'<?xml version="1.0"?>\n<!DOCTYPE plist><plist><dict><key>flags</key>\n<integer>%d</integer></dict></plist>\n'
APPLE_DATA = "V10/ACCOUNT/Junk.mbox/0A1B2C3D-0000-4000-8000-0123456789AB/Data/1"


def as_mbox(letters=LETTERS, separator=SEPARATOR, added=b""):
    return b"".join(separator + added + raw + b"\n" for raw in letters)


def counted(raw):
    return b"Content-Length: %d\n%b" % (len(raw.partition(b"\n\n")[2]), raw)


def as_emlx(raw, flags=0):
    return b"%-10d\n%b%b" % (len(raw), raw, PLIST % flags)


def numbered(pattern, convert=bytes):
    return {pattern.format(number): convert(raw) for number, raw in enumerate(LETTERS, start=1)}


def detached(raw):
    return re.sub(rb"\n\niVBOR[^-]*", b"\nX-Apple-Content-Length: 999\n\n\n", raw)


STORES = {
    "unquoted mbox without extension": {"box": as_mbox()},
    "quoted mbox": {"box.mbox": as_mbox(raw.replace(b"\nFrom ", b"\n>From ") for raw in LETTERS)},
    "mbox with Content-Length": {"box": as_mbox(map(counted, LETTERS))},
    "mbox with CRLF": {"box": as_mbox().replace(b"\n", b"\r\n")},
    "mbox with CR alone": {"box.mbox": as_mbox().replace(b"\n", b"\r")},
    "mbox with a byte-order mark": {"box": b"\xef\xbb\xbf" + as_mbox()},
    "mbox named .eml": {"box.eml": as_mbox()},
    "mbox with a damaged start": {"box": b"the end of a lost message\n\n" + as_mbox()},
    "gzipped mbox": {"box.gz": gzip.compress(as_mbox())},
    "mbox kept by Dovecot": {
        "box": SEPARATOR
        + b"Subject: DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA\nX-IMAP: 1 2\n\nInternal.\n\n"
        + as_mbox(added=b"Status: RO\nX-UID: 7\n")
    },
    "Thunderbird": {
        "Mail/Local Folders/Inbox": b"",
        "Mail/Local Folders/Inbox.msf": b'// <!-- <mdb:mork:z v="1.4"/> -->\n',
        "Mail/Local Folders/Inbox.sbd/Work": as_mbox(LETTERS[:1], b"From - \n", b"X-Mozilla-Status: 0009\n")
        + as_mbox(separator=b"From \n", added=b"X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00000000\n")
        + as_mbox(LETTERS[:1], b"From \n", b"X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00200000\n"),
        "Mail/Local Folders/Inbox.sbd/Work.mozmsgs/1.wdseml": LETTERS[0],
        "prefs.js": b'user_pref("mail.server", "x");\n',
    },
    "Takeout": {"All mail Including Spam and Trash.mbox": as_mbox(added=b"X-GM-THRID: 1\nX-Gmail-Labels: Spam\n")},
    "Apple export": {"Work.mbox/mbox": as_mbox(), "Work.mbox/table_of_contents": b"\0\x0d\xbb\xa0"},
    "Apple emlx": numbered(APPLE_DATA + "/Messages/{}.emlx", as_emlx),
    "Apple emlx with a wrong count": numbered("{}.emlx", lambda raw: b"50\n" + raw + PLIST % 0),
    "Apple partial emlx": numbered(APPLE_DATA + "/Messages/{}.partial.emlx", lambda raw: as_emlx(detached(raw)))
    | {APPLE_DATA + "/Attachments/3/2/renamed.png": PICTURE},
    "Maildir beside Dovecot, mbsync and notmuch": numbered("cur/17000.{}.host,U=4:2,S")
    | {
        "tmp/half-written": LETTERS[0],
        "dovecot-uidlist": b"3 V1 N4\n",
        "dovecot.index": b"\7\3\0",
        ".uidvalidity": b"1",
    }
    | {".mbsyncstate": b"FarUidValidity 1\n", ".notmuch/xapian/flintlock": b"", "subscriptions": b"Junk\n"},
    "Maildir++": numbered(".Lists.Python/new/17000.{}.host") | {".Lists.Python/tmp/x": b"", "cur/.keep": b""},
    "compressed Maildir": numbered("cur/17000.{}.host:2,SZ", gzip.compress),
    "MH": numbered("inbox/{}") | {"inbox/.mh_sequences": b"unseen: 2\n", "inbox/,4": LETTERS[0]},
    "upper-case .EML with a byte-order mark": numbered("{}.EML", lambda raw: b"\xef\xbb\xbf" + raw),
    "any extension, with a separator": numbered("{}.7c3f", lambda raw: SEPARATOR + raw),
    "CRLF text files": numbered("{}.txt", lambda raw: raw.replace(b"\n", b"\r\n")),
    "CR text files": numbered("{}.txt", lambda raw: raw.replace(b"\n", b"\r")),
    "UTF-16 text files": numbered("{}.txt", lambda raw: raw.decode().encode("utf-16")),
}


@pytest.fixture
def store(tmp_path):
    def write(files):
        for name, content in files.items():
            path = tmp_path / "Mail" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return tmp_path / "Mail"

    return write


@pytest.fixture
def places(store):
    return lambda files: [mail.place for mail in discover([store(files)]).read()]


@pytest.mark.parametrize("name", STORES)
def test_every_store_gives_the_same_messages_and_stays_unchanged(store, name):
    root = store(STORES[name])
    mails = list(discover([root]).read())
    assert [parse(mail.raw) for mail in mails] == [parse(raw) for raw in LETTERS]
    assert not any(mail.problems for mail in mails)
    stored = {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}
    assert stored == STORES[name]


@pytest.mark.parametrize(
    ("name", "folder", "role"),
    [
        ("Thunderbird", "Mail/Mail/Local Folders/Inbox/Work", Role.OTHER),
        ("Takeout", "Mail/All mail Including Spam and Trash/Spam", Role.JUNK),
        ("Apple export", "Mail/Work", Role.OTHER),
        ("Apple emlx", "Mail/V10/ACCOUNT/Junk", Role.JUNK),
        ("Maildir++", "Mail/Lists/Python", Role.OTHER),
        ("MH", "Mail/inbox", Role.INBOX),
        ("any extension, with a separator", "Mail", Role.OTHER),
    ],
)
def test_folders_are_named_as_the_client_shows_them(places, name, folder, role):
    assert {(place.folder, place.role) for place in places(STORES[name])} == {(folder, role)}


@pytest.mark.parametrize(
    ("labels", "role", "marks"),
    [
        (b"Inbox,Opened,Starred", Role.INBOX, Mark.SEEN | Mark.FLAGGED),
        (b"Category Promotions,\n Spam,Unread", Role.JUNK, Mark.NONE),
        (b"Papierkorb,Posteingang,Ungelesen", Role.TRASH, Mark.NONE),
        (b"=?UTF-8?B?%b?=" % base64.b64encode("迷惑メール,未読".encode()), Role.JUNK, Mark.NONE),
        (b"=?ut\xff?q?Spam?=", Role.JUNK, Mark.SEEN),
        (b'"Eggs, Spam",Opened', Role.ARCHIVE, Mark.SEEN),
    ],
)
def test_takeout_labels_give_role_and_marks(places, labels, role, marks):
    [place] = places({"all.mbox": as_mbox(LETTERS[:1], added=b"X-Gmail-Labels: %b\n" % labels)})
    assert (place.role, place.marks) == (role, marks)


def test_a_sender_cannot_delete_or_label_their_own_message(places):
    forged = b"Received: by mx.example.org\nX-Mozilla-Status: 0008\nX-Gmail-Labels: Sent\n"
    assert [place.role for place in places({"Junk": as_mbox(LETTERS[:1], added=forged)})] == [Role.JUNK]


@pytest.mark.parametrize(
    ("files", "marks"),
    [
        ({"cur/1:2,FRST": LETTERS[0]}, Mark.FLAGGED | Mark.ANSWERED | Mark.SEEN | Mark.DELETED),
        ({"cur/1;2,S": LETTERS[0]}, Mark.SEEN),
        ({"cur/1:2,b": LETTERS[0], "dovecot-keywords": b"0 $Junk\n1 $NotJunk\n"}, Mark.NOT_JUNK),
        ({"cur/1:2,a": LETTERS[0], "dovecot-keywords": b"0 $Junk\n1 $NotJunk\n"}, Mark.NONE),
        ({"box": as_mbox(LETTERS[:1], added=b"Status: RO\nX-Status: AF\n")}, Mark.SEEN | Mark.ANSWERED | Mark.FLAGGED),
        ({"box": as_mbox(LETTERS[:1], added=b"X-Mozilla-Status: 0003\n")}, Mark.SEEN | Mark.ANSWERED),
        ({"box": as_mbox(LETTERS[:1], added=b"X-Mozilla-Keys: $label1 nonjunk\n")}, Mark.NOT_JUNK),
        ({"1.emlx": as_emlx(LETTERS[0], 0b10101)}, Mark.SEEN | Mark.ANSWERED | Mark.FLAGGED),
        ({"3": LETTERS[0], ".mh_sequences": b"unseen: 2-4\n"}, Mark.NONE),
        ({"5": LETTERS[0], ".mh_sequences": b"unseen: 2-4\n"}, Mark.SEEN),
    ],
)
def test_marks(places, files, marks):
    assert [place.marks for place in places(files)] == [marks]


def test_an_attachment_that_apple_never_fetched_is_reported(store):
    [mail] = discover([store({"Messages/3.partial.emlx": as_emlx(detached(LETTERS[2]))})]).read()
    assert mail.problems == ("Apple Mail has not stored 1 of its attachments or pictures",)
    assert parse(mail.raw).text == "See the picture."


def test_the_command_gives_the_same_results_from_every_store(store, mailguard):
    root = store(
        {f"{number:02}/{name}": data for number, files in enumerate(STORES.values()) for name, data in files.items()}
    )
    done = mailguard("scan", "--json", "--all-scores", root)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(records) == len(STORES) * len(LETTERS), done.stderr
    for first, record in zip(cycle(records[: len(LETTERS)]), records):
        assert (record["subject"], record["verdict"], record["images"]) == (
            first["subject"],
            first["verdict"],
            first["images"],
        )
        assert record["scores"] == pytest.approx(first["scores"], abs=1e-5)
