"""One contract for every kind of store: IMAP with MOVE, with UIDPLUS only, with neither, and a Maildir."""

import json
import time
from collections import Counter
from datetime import date, datetime, timedelta

import pytest

from mailguard.actions import journal
from mailguard.actions.scope import EVER
from mailguard.errors import MailguardError, SourceError
from mailguard.message import parse
from mailguard.state import open_state
from mailguard_cli.moving import scope_of
from mailstores.letters import ham, letter, spam


@pytest.fixture(params=["move", "maildir"])
def box(request, mailbox_on):
    """For what does not depend on how the server moves."""
    return mailbox_on(request.param)


def test_spam_moves_once_with_its_bytes_and_flags_and_undo_restores_it(any_mailbox, mailguard):
    box = any_mailbox
    box.add(ham(1, 50), "Junk", flags=["Other", "Keywords"])
    box.add(ham(2))
    box.add(ham(1, 10) + spam(1, 10), flags=["\\Deleted"])
    box.add(spam(1, 20), "Junk", flags=["\\Deleted"])
    unwanted = box.add(spam(2)) + box.add(spam(2, 2), flags=["\\Seen", "$Label1"])
    inbox, junk = box.contents("INBOX"), box.contents("Junk")
    moved = Counter(held for held in inbox if held[0] in unwanted)

    done = mailguard(*box.move_command)

    assert (done.returncode, "Moved 4 messages to Junk" in done.stderr) == (0, True), done.stderr
    assert "Looked at INBOX back to 20" in done.stderr
    assert box.contents("Junk") == junk + moved
    if box.kind == "neither":
        assert "only flagged as deleted" in done.stderr
        left = Counter((message, tuple(sorted((*flags, b"\\Deleted")))) for message, flags in moved)
        assert box.contents("INBOX") == inbox - moved + left
    else:
        assert box.contents("INBOX") == inbox - moved
    assert box.sweep().moved == 0
    assert box.contents("Junk") == junk + moved

    done = mailguard(*box.undo_command, "--yes")

    assert (done.returncode, "Put back 4 messages" in done.stdout) == (0, True), done.stderr
    assert box.contents("INBOX") == inbox
    assert (box.contents("Junk") & junk) == junk
    assert box.holds("Junk") == [message for message, _ in junk if b"ann@" in message]
    assert box.lessons(*unwanted) == [False] * 4
    assert box.sweep().moved == box.sweep(rescan=True).moved == 0
    assert box.contents("INBOX") == inbox


def test_identical_messages_all_move_and_all_come_back(any_mailbox):
    (twin,) = spam(1)
    any_mailbox.add([twin, twin])
    any_mailbox.add([twin], flags=["\\Seen"])
    before = any_mailbox.contents("INBOX")
    assert any_mailbox.sweep().moved == 3
    assert any_mailbox.shown("Junk") == before
    any_mailbox.undo()
    assert (any_mailbox.contents("INBOX"), any_mailbox.holds("Junk")) == (before, [])


def test_a_preview_changes_nothing_and_its_spam_is_not_forgotten(box):
    unwanted = box.add(spam(2))
    box.add(ham(2))
    before = box.contents("INBOX")
    assert box.sweep(move=False).waiting == 2
    assert (box.sweep(move=False).waiting, box.results) == (2, [])
    assert box.contents("INBOX") == before
    assert not box.proxy.sent(rb" SELECT ")
    assert box.sweep().moved == 2
    assert box.holds("Junk") == sorted(unwanted)


def test_previewed_spam_is_judged_again_before_it_moves(box, home):
    box.add(spam(2))
    box.sweep(move=False)
    (home / "config.toml").write_text("")
    assert box.sweep().moved == 0
    assert [result.judgement.verdict for result in box.results] == ["ham", "ham"]


def test_mail_that_the_user_marked_stays(box):
    marks = ["\\Flagged", "\\Answered", "$NotJunk", "NonJunk", "notjunk"]
    for number, mark in enumerate(marks):
        box.add(spam(1, number), flags=[mark])
    (marked_later,) = box.add(spam(1, 9))
    assert box.sweep(move=False).protected == len(marks)
    box.flag(marked_later, "\\Flagged")
    assert box.sweep().protected == 1
    assert box.holds("Junk") == []


def test_mail_that_could_not_be_scored_stays(box):
    box.add([b"\r\n"])
    assert box.sweep().moved == 0
    assert len(box.results) == len(box.holds("INBOX")) == 1


def test_a_first_run_goes_back_thirty_days(box, mailguard):
    recent, old, ancient = (box.add(spam(1, days), days_old=days)[0] for days in (28, 32, 4000))
    box.sweep()
    box.sweep()
    assert box.holds("Junk") == [recent]
    assert mailguard(*box.move_command, "--since", f"{date.today() - timedelta(40)}").returncode == 0
    assert box.holds("INBOX") == [ancient]
    assert box.sweep(since=EVER).moved == 1
    box.undo()
    assert box.holds("Junk") == sorted([recent, old])


def test_a_day_in_the_future_is_refused():
    with pytest.raises(MailguardError, match="in the future"):
        scope_of(None, None, datetime.now() + timedelta(2), everything=False, rescan=False, move=True)


def test_old_mail_that_is_brought_into_the_inbox_later_stays(box):
    box.sweep()
    box.add(spam(1), days_old=400)
    assert (box.sweep().too_old, box.holds("Junk")) == (1, [])


def test_other_folders_are_left_alone_unless_named(box):
    for number, name in enumerate(["Sent", "Drafts", "Archive", "Lists"]):
        box.client.create_folder(name)
        box.add(spam(1, number), name)
    assert box.sweep().moved == 0
    assert box.sweep(folders=("archive", "Lists")).moved == 2
    box.undo()
    assert [len(box.holds(name)) for name in ("Sent", "Drafts", "Archive", "Lists", "Junk")] == [1, 1, 1, 1, 0]


@pytest.mark.parametrize(
    ("scope", "complaint"),
    [({"folders": ("Junk",)}, "cannot be both"), ({"junk": "Nope"}, "no folder 'Nope'. Choose from: INBOX, Junk")],
)
def test_a_wrong_folder_stops_the_run(box, scope, complaint):
    with pytest.raises(SourceError, match=complaint):
        box.sweep(**scope)


def test_more_than_two_hundred_need_a_yes(box, mailguard):
    box.add(spam(201))
    refused = mailguard(*box.move_command, "--json")
    assert refused.returncode == 1
    assert "Letter 200" in refused.stderr
    assert refused.stderr.splitlines()[-1].endswith("would move 201 messages. Check the list, then add --yes.")
    assert [json.loads(line)["verdict"] for line in refused.stdout.splitlines()] == ["spam"] * 201
    assert box.sweep(confirm=lambda total, suspects: False).moved == 0
    assert box.holds("Junk") == []
    assert mailguard(*box.move_command, "--yes").returncode == 0
    assert len(box.holds("Junk")) == 201


def test_undo_shows_the_run_and_needs_a_yes(box, mailguard):
    assert mailguard("undo").stdout == "There is nothing to undo.\n"
    box.add(spam(1))
    box.sweep()
    done = mailguard(*box.undo_command)
    assert (done.returncode, "Letter 0" in done.stdout, "add --yes" in done.stderr) == (1, True, True)
    assert len(box.holds("Junk")) == 1


def test_undo_says_what_is_no_longer_in_junk(box, mailguard):
    kept, emptied = box.add(spam(2))
    box.sweep()
    box.erase(emptied, "Junk")
    done = mailguard(*box.undo_command, "--yes")
    assert "No longer in Junk: 1 message" in done.stderr
    assert box.holds("INBOX") == [kept]


def test_mail_dragged_into_junk_is_learned_and_its_like_is_moved(box):
    (missed,) = box.add([letter(1, "a@new.example", wording="offer")])
    box.sweep()
    box.drag(missed, "INBOX", "Junk")
    (next_one,) = box.add([letter(2, "b@new.example", wording="offer")])
    tally = box.sweep()
    assert (tally.learned_spam, tally.moved) == (1, 1)
    assert box.lessons(missed, next_one) == [True, None]
    box.drag(missed, "Junk", "INBOX")
    assert (box.sweep().moved, box.lessons(missed)) == (0, [False])


def test_mail_dragged_back_is_learned_and_never_moved_again(any_mailbox):
    box = any_mailbox
    rescued, other = box.add(spam(2))
    box.sweep()
    box.drag(rescued, "Junk", "INBOX")
    assert box.sweep().learned_ham == 1
    assert [result.judgement.verdict for result in box.results] == ["ham"]
    assert box.sweep(rescan=True, since=EVER).moved == 0
    assert (box.holds("INBOX"), box.lessons(rescued, other)) == ([rescued], [False, None])
    with open_state() as state:
        assert journal.unreviewed_moves(state) == {parse(other).fingerprint}


def test_mail_rescued_from_the_providers_own_filter_is_not_junked_again(box):
    (filed,) = box.add(spam(1), "Junk")
    box.sweep()
    box.drag(filed, "Junk", "INBOX")
    assert (box.sweep().moved, box.lessons(filed)) == (0, [False])


def test_own_moves_the_providers_and_emptying_junk_teach_nothing(box):
    box.client.create_folder("Trash")
    (moved,) = box.add(spam(1))
    box.sweep()
    (filed,) = box.add(ham(1), "Junk")
    box.sweep()
    box.drag(moved, "Junk", "Trash")
    box.drag(filed, "Junk", "Trash")
    box.sweep()
    box.sweep(folders=("Trash",))
    assert box.lessons(moved, filed) == [None, None]


def test_a_second_delivery_of_moved_spam_is_no_rescue(box):
    first, again = (letter(1, "offers@spam.example", received=time.time() - age) for age in (60, 0))
    box.add([first])
    box.sweep()
    box.erase(first, "Junk")
    box.add([again])
    assert (box.sweep().moved, box.lessons(again)) == (1, [None])


def test_previewing_junk_does_not_hide_a_later_rescue(mailbox):
    (filed,) = mailbox.add(spam(1), "Junk")
    mailbox.sweep(move=False, folders=("Junk",))
    assert len(mailbox.results) == 1
    mailbox.sweep()
    mailbox.drag(filed, "Junk", "INBOX")
    assert (mailbox.sweep().moved, mailbox.lessons(filed)) == (0, [False])


def test_a_move_in_a_maildir_teaches_nothing_when_it_shows_up_on_imap(mailbox, mailguard):
    (moved,) = mailbox.add(spam(1))
    mailbox.sweep(move=False)
    assert "Moved 1" in mailguard("scan", mailbox.maildir, "--move-spam").stderr
    assert (mailbox.sweep().learned_spam, mailbox.lessons(moved)) == (0, [None])


def test_old_mail_dragged_into_junk_is_learned_though_never_seen_before(mailbox):
    (old,) = mailbox.add(ham(1), days_old=90)
    mailbox.sweep()
    mailbox.drag(old, "INBOX", "Junk")
    assert (mailbox.sweep().learned_spam, mailbox.lessons(old)) == (1, [True])
