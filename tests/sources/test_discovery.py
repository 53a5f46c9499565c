import gzip
import io
import os
import pickle
import sys
from pathlib import Path

import pytest

from mailguard.errors import SourceError
from mailguard.sources import discovery, files
from mailguard.sources.discovery import discover
from mailguard.sources.mail import Mark, Role
from mailguard.sources.roles import role_of
from sample_mail import drawing, letter

SEPARATOR = b"From pat@example.org Mon Mar  3 09:15:00 2025\n"
LETTER = letter("Hello.")


def write(root, *names, content=LETTER):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def roles(path):
    return {mail.place.folder: mail.place.role for mail in discover([path]).read()}


@pytest.mark.parametrize(
    ("role", "names"),
    [
        (Role.JUNK, ["JUNK", "Junk E-mail", "Courrier inde\u0301sirable", "Correo no deseado", "Спам", "垃圾邮件"]),
        (Role.JUNK, ["迷惑メール", "스팸함", "البريد العشوائي", "İstenmeyen", "Wiadomości-śmieci", "Lixo Eletrônico"]),
        (Role.TRASH, ["Deleted Items", "Gelöschte Elemente", "Corbeille", "Корзина", "ゴミ箱", "已删除"]),
        (Role.SENT, ["Sent Items", "sent-mail", "Отправленные"]),
        (Role.OTHER, ["Spam research", "Junkers", "Not junk", "", "..."]),
    ],
)
def test_folder_names(role, names):
    assert {name: role_of(name) for name in names} == dict.fromkeys(names, role)


def test_roles_are_inherited_downwards_but_never_from_above_the_given_path(tmp_path):
    root = tmp_path / "Junk" / "Mail"
    write(root, "a.eml", "Trash/Inbox/a.eml", "Spam/2024/a.eml", "Inbox/Lists/a.eml", "Inbox/Junk/a.eml")
    assert roles(root) == {
        "Mail": Role.OTHER,
        "Mail/Trash/Inbox": Role.TRASH,
        "Mail/Spam/2024": Role.JUNK,
        "Mail/Inbox/Lists": Role.OTHER,
        "Mail/Inbox/Junk": Role.JUNK,
    }


def test_maildir_names_with_dots_and_in_imap_encoding(tmp_path):
    write(tmp_path / "m", "cur/1", ".INBOX.Junk.Old/cur/1", ".&BCEEPwQwBDw-/cur/1", ".R&-D/cur/1")
    assert roles(tmp_path / "m") == {
        "m": Role.INBOX,
        "m/INBOX/Junk/Old": Role.JUNK,
        "m/Спам": Role.JUNK,
        "m/R&D": Role.OTHER,
    }


def test_a_labelled_set_may_hold_pictures_and_link_to_its_ham(tmp_path):
    write(tmp_path, "elsewhere/photo", "set/spam/offer.png", content=drawing(True, 1))
    (tmp_path / "set/ham").symlink_to(tmp_path / "elsewhere")
    assert roles(tmp_path / "set") == {"set/ham": Role.LABELLED_HAM, "set/spam": Role.LABELLED_SPAM}


def test_what_is_not_mail_is_counted_and_outlook_files_are_named(tmp_path):
    write(tmp_path, "mail")
    write(tmp_path, "notes.txt", "._mail.eml", content=b"title: Notes\ndate: today\n")
    write(tmp_path, "old.pst", content=b"!BDN\0\0")
    write(tmp_path, "saved.MSG", "report.doc", content=b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
    write(tmp_path, "takeout.zip", content=b"PK\3\4\0")
    write(tmp_path, "m.1", content=b"2 M1e C5f3a2b1c\n\x01\x02N 000000000000002A\n" + LETTER)
    os.mkfifo(tmp_path / "pipe")
    inventory = discover([tmp_path])
    assert [mail.raw for mail in inventory.read()] == [LETTER]
    assert inventory.passed_over == 8
    causes = [
        "m.1 is in Dovecot's own",
        "old.pst is an Outlook data file",
        "saved.MSG is an Outlook .msg file",
        "takeout.zip is an archive",
    ]
    assert all(cause in warning for cause, warning in zip(causes, inventory.warnings, strict=True))


def test_links_that_loop_dangle_or_lead_upwards_add_nothing(tmp_path):
    write(tmp_path, "Mail/Junk/a.eml", "outside.eml")
    for name, target in {"Junk/loop": "..", "Alias": "Junk", "self": "self", "gone": "nowhere", "up": ".."}.items():
        (tmp_path / "Mail" / name).symlink_to(target)
    assert [mail.place.folder for mail in discover([tmp_path / "Mail"]).read()] == ["Mail/Junk"]


def test_unreadable_files_and_folders_are_reported_and_the_rest_is_read(tmp_path, monkeypatch):
    write(tmp_path, "a-locked", "b", "c-locked/d")

    def refusing(function):  # file modes would not stop root, which tests in containers run as
        def refuse(path, *arguments):
            if str(path).endswith("locked"):
                raise PermissionError(13, "Permission denied")
            return function(path, *arguments)

        return refuse

    monkeypatch.setattr(files, "open", refusing(open), raising=False)
    monkeypatch.setattr(os, "scandir", refusing(os.scandir))
    inventory = discover([tmp_path])
    expected = [(None, ("the file cannot be read: Permission denied",)), (LETTER, ())]
    assert [(mail.raw, mail.problems) for mail in inventory.read()] == expected
    assert inventory.warnings == [f"{tmp_path / 'c-locked'} was left out: Permission denied."]


def test_a_message_that_moves_during_the_scan_is_followed_or_reported(tmp_path):
    write(tmp_path, "cur/1:2,", "new/2")
    inventory = discover([tmp_path])
    (tmp_path / "cur/1:2,").unlink()
    (tmp_path / "new/2").rename(tmp_path / "cur/2:2,S")
    gone, moved = inventory.read()
    assert (gone.raw, gone.problems) == (None, ("the file was moved or deleted during the scan",))
    assert (moved.raw, moved.place.source, moved.place.marks) == (LETTER, str(tmp_path / "cur/2:2,S"), Mark.SEEN)


def test_a_cut_off_gzip_gives_its_messages_and_then_a_problem(tmp_path):
    write(tmp_path, "box.gz", content=gzip.compress((SEPARATOR + LETTER + b"\n") * 10_000)[:-100])
    *mails, last = discover([tmp_path]).read()
    assert len(mails) > 5_000
    assert (last.raw, last.problems) == (None, ("the compressed file is damaged or cut off",))


def test_a_file_past_the_size_limit_is_not_read(tmp_path):
    with (tmp_path / "huge.eml").open("wb") as file:
        file.truncate(300_000_000)
    assert [(m.raw, m.problems) for m in discover([tmp_path]).read()] == [
        (None, ("the message is larger than 256 MB",))
    ]


def test_a_missing_path_raises_and_creates_nothing(tmp_path):
    with pytest.raises(SourceError, match="typo does not exist"):
        discover([tmp_path, tmp_path / "typo"])
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("counted", [False, True])
def test_a_big_mbox_is_cut_into_shards_that_survive_pickling(tmp_path, monkeypatch, counted):
    monkeypatch.setattr(discovery, "SHARD_BYTES", 1000)
    body = SEPARATOR + b"Subject: inner\n\ntext\n" if counted else b"text\n"
    length = b"Content-Length: %d\n" % len(body) if counted else b""
    letters = [b"Subject: %d\n%b\n%b" % (number, length, body) for number in range(200)]
    write(tmp_path, "box", content=b"".join(SEPARATOR + raw + b"\n" for raw in letters))
    shards = pickle.loads(pickle.dumps(discover([tmp_path / "box"]).shards))
    assert len(shards) > 10
    assert [mail.raw for shard in shards for mail in shard.read()] == letters


@pytest.mark.parametrize(
    ("data", "count"),
    [(b"", 0), (LETTER, 1), ((SEPARATOR + LETTER + b"\n") * 900, 900), (gzip.compress((SEPARATOR + LETTER) * 2), 2)],
    ids=["nothing", "message", "mbox", "gzip"],
)
def test_standard_input(monkeypatch, data, count):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    inventory = discover([Path("-")])
    assert inventory.has_stream
    assert [mail.raw for mail in inventory.read()] == [LETTER] * count
