"""An account's mail for training and evaluation."""

import re

from mailguard.sources.imap.credentials import Credentials
from mailguard.sources.imap.reading import read_account
from mailguard.sources.mail import Mark, Role
from mailstores.dovecot import JUNK
from mailstores.letters import ham, spam
from mailstores.proxy import HangUpError

WITH_ALL_MAIL = JUNK + "\nmailbox Everything {\n special_use = \\All\n auto = create\n}"


def read(box, most=None):
    return list(read_account(Credentials(box.account), box.notices.append, most))


def test_folders_come_with_roles_and_marks_newest_first_and_unchanged(mailbox_on):
    box = mailbox_on(namespace=WITH_ALL_MAIL)
    for name in ("Sent", "Trash"):
        box.client.create_folder(name)
    older, newer = box.add(ham(1)) + box.add(ham(1, 1), flags=["\\Seen"])
    (sent,), (junk,) = box.add(ham(1, 2), "Sent"), box.add(spam(1), "Junk")
    box.add(spam(1, 1), "Trash")
    box.add([older], "Everything")
    before = box.contents("INBOX")
    mails = read(box)
    assert {mail.raw: mail.place.role for mail in mails} == {
        older: Role.INBOX,
        newer: Role.INBOX,
        sent: Role.SENT,
        junk: Role.JUNK,
    }
    inbox = [(mail.raw, mail.place.marks) for mail in mails if mail.raw in (older, newer)]
    assert inbox == [(newer, Mark.SEEN), (older, Mark.NONE)]
    assert {mail.raw for mail in read(box, 1)} == {newer, sent, junk}
    assert (box.contents("INBOX"), box.proxy.sent(rb" SELECT ")) == (before, [])


def test_gmails_labels_show_a_message_once(mailbox_on):
    box = mailbox_on(namespace=WITH_ALL_MAIL)
    in_inbox, archived = ham(2)
    box.add([in_inbox])
    box.add([in_inbox, archived], "Everything")

    def gmail_ids(line):
        """Here a message's id is its UID, which is the same in both folders."""
        if asked := re.match(rb"(\S+) UID FETCH (\S+) \(UID X-GM-MSGID", line):
            replies = (b"* 1 FETCH (X-GM-MSGID %s UID %s)\r\n" % (uid, uid) for uid in asked[2].split(b","))
            return b"".join(replies) + asked[1] + b" OK done\r\n"
        return None

    box.proxy.on_command = gmail_ids
    box.proxy.on_reply = lambda line, reply: reply.replace(b"IMAP4rev1", b"IMAP4rev1 X-GM-EXT-1")
    assert [(mail.raw, mail.place.role) for mail in read(box)] == [(in_inbox, Role.INBOX), (archived, Role.ARCHIVE)]


def test_a_lost_connection_repeats_nothing(mailbox):
    everything = mailbox.add(ham(2)) + mailbox.add(spam(2), "Junk")

    def cut_the_second_folder(line):
        if b"BODY" in line and len(mailbox.proxy.sent(b"BODY")) == 2:
            raise HangUpError

    mailbox.proxy.on_command = cut_the_second_folder
    assert sorted(mail.raw for mail in read(mailbox)) == sorted(everything)
    assert len(mailbox.notices) == 1


def test_train_and_eval_read_the_account_and_leave_out_mailguards_own_moves(mailbox, mailguard, tmp_path):
    mailbox.add(ham(60), flags=["\\Seen"])
    mailbox.add(spam(60), "Junk")
    mailbox.add(spam(7, 100))
    mailbox.sweep()
    before = mailbox.contents("INBOX"), mailbox.contents("Junk")
    done = mailguard(
        "train", "--imap", *mailbox.options, "--method", "ngram", "--from-scratch", "--model", tmp_path / "m"
    )
    assert done.returncode == 0, done.stderr
    assert "Read 60 legitimate and 60 spam" in done.stderr
    assert "Left out 7 " in done.stderr
    assert (tmp_path / "m/manifest.json").exists()
    done = mailguard("eval", "--imap", *mailbox.options, "--model", tmp_path / "m")
    assert (done.returncode, "Read 60 legitimate and 60 spam" in done.stderr) == (0, True), done.stderr
    assert (mailbox.contents("INBOX"), mailbox.contents("Junk")) == before
