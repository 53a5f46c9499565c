import json
import shutil
import subprocess
import time

import pytest

from mailguard.actions.scope import Scope
from mailguard.message import parse
from mailguard.scanner import Scanner
from mailguard_cli.maildir_moves import move_spam_in
from mailstores.dovecot import PASSWORD
from mailstores.letters import ham, install_model, letter, spam


@pytest.fixture
def tree(tmp_path):
    """Makes Maildirs under tmp_path, each with one spam unless it is for spam."""
    install_model()

    def make(*names):
        for number, name in enumerate(names):
            for part in ("cur", "new", "tmp"):
                (tmp_path / name / part).mkdir(parents=True)
            if not name.endswith(("Junk", "Spam")):
                (tmp_path / name / "cur" / f"1.{number}.host,S=9,U=7:2,S").write_bytes(spam(1, number)[0])
        return tmp_path

    return make


def counts(root, *names):
    return [len([*(root / name).glob("cur/*"), *(root / name).glob("new/*")]) for name in names]


@pytest.mark.parametrize(
    ("names", "path", "after"),
    [
        (["M", "M/.Junk", "M/.Sent"], "M", [0, 1, 1]),
        (["M", "M/.Junk", "M/.Sent"], ".", [0, 1, 1]),
        (["M", "M/.Junk", "M/.Sent"], "M/.Sent", [1, 1, 0]),
        (["M", "M/.INBOX.Spam"], "M", [0, 1]),
        (["M", "M/Junk"], "M", [0, 1]),
        (["INBOX", "Junk", "Archive"], ".", [0, 1, 1]),
        (["INBOX", "Junk", "Archive"], "INBOX", [0, 1, 1]),
        (["Inbox", "[Gmail]/Spam", "[Gmail]/All Mail"], ".", [0, 1, 1]),
        (["work/INBOX", "work/Junk", "own/INBOX", "own/Spam"], ".", [0, 1, 0, 1]),
    ],
)
def test_spam_goes_to_the_junk_of_its_own_account(tree, names, path, after):
    root = tree(*names)
    move_spam_in([root / path], Scope(move=True), Scanner.for_user, list, yes=False)
    assert counts(root, *names) == after


def test_one_undo_covers_every_account_and_folder_of_a_run(tree, mailguard):
    names = ["work/INBOX", "work/Lists", "work/Junk", "own/INBOX", "own/Junk"]
    root = tree(*names)
    paths = [root / name for name in ("work", "work/Lists", "work/INBOX", "own")]
    move_spam_in(paths, Scope(move=True), Scanner.for_user, list, yes=False)
    assert counts(root, *names) == [0, 0, 2, 0, 1]
    assert mailguard("undo", "--yes").returncode == 0
    assert counts(root, *names) == [1, 1, 0, 1, 0]


def test_a_moved_file_keeps_bytes_date_and_flags_but_not_its_uid(tree, mailguard):
    root = tree("INBOX", "Junk")
    (file,) = (root / "INBOX/cur").iterdir()
    content, modified = file.read_bytes(), file.stat().st_mtime_ns
    done = mailguard("scan", root, "--move-spam", "--json")
    (moved,) = (root / "Junk/cur").iterdir()
    assert json.loads(done.stdout)["source"] == str(file)
    assert (moved.read_bytes(), moved.stat().st_mtime_ns) == (content, modified)
    assert moved.name.endswith("mailguard,S=9:2,S")


def test_old_mail_with_a_new_file_date_counts_as_old(tree, mailguard):
    root = tree("INBOX", "Junk")
    (root / "INBOX/new/2.host").write_bytes(letter(5, "offers@spam.example", received=time.time() - 10**8))
    assert "1 older message" in mailguard("scan", root, "--move-spam").stderr
    assert counts(root, "INBOX", "Junk") == [1, 1]


def test_without_a_junk_folder_it_stops_and_lists_the_folders(tree, mailguard):
    done = mailguard("scan", tree("INBOX", "Projects/Spam"), "--move-spam")
    assert done.returncode == 1
    assert done.stderr.endswith("--junk: INBOX, Projects/Spam.\n")


def test_an_mbox_is_never_rewritten(tree, mailguard):
    file = tree() / "Inbox"
    file.write_bytes(content := b"From a@b Mon Jan  1 00:00:00 2024\n" + spam(1)[0])
    done = mailguard("scan", file, "--move-spam")
    assert (done.returncode, "an mbox is never rewritten" in done.stderr, file.read_bytes()) == (1, True, content)


def test_options_for_moving_are_not_ignored_by_a_plain_scan(tree, mailguard):
    assert "go with --move-spam" in mailguard("scan", tree("INBOX"), "--all").stderr


def test_mbsync_carries_the_move_and_the_undo_to_the_server(mailbox, mailguard, tmp_path):
    if not shutil.which("mbsync"):
        pytest.skip("mbsync is missing: install it with `sudo apt-get install isync`")
    (tmp_path / "mail").mkdir()
    (tmp_path / "rc").write_text(
        f"IMAPStore far\nHost 127.0.0.1\nPort {mailbox.dovecot.plain_port}\nUser {mailbox.user}\nPass {PASSWORD}\n"
        f"SSLType None\nAuthMechs LOGIN\n\nMaildirStore near\nPath {tmp_path}/mail/\nInbox {tmp_path}/mail/INBOX\n\n"
        "Channel all\nFar :far:\nNear :near:\nPatterns *\nCreate Both\nExpunge Both\nSyncState *\n"
    )

    def synced():
        """The server's subjects and flags. mbsync adds a header of its own to what it carries."""
        subprocess.run(["mbsync", "-q", "-c", tmp_path / "rc", "-a"], check=True)
        folders = (mailbox.contents(name).elements() for name in ("INBOX", "Junk"))
        return [sorted((parse(raw).subject, flags) for raw, flags in folder) for folder in folders]

    mailbox.add(spam(1), flags=["\\Seen"])
    mailbox.add(spam(1, 1) + ham(1, 2))
    mailbox.add(spam(2, 3), "Junk")  # so that the UIDs of the two folders collide
    inbox, junk = synced()
    assert mailguard("scan", tmp_path / "mail", "--move-spam").returncode == 0
    assert synced() == [inbox[2:], inbox[:2] + junk]
    assert mailguard("undo", "--yes").returncode == 0
    assert synced() == [inbox, junk]
    assert mailguard("scan", tmp_path / "mail", "--move-spam").returncode == 0
    assert synced() == [inbox, junk]
