"""What real servers do to IMAP clients."""

import re
import unicodedata

import pytest

from mailguard.actions import locks
from mailguard.actions.scope import EVER
from mailguard.errors import RefusedError, SourceError, UnavailableError
from mailguard.sources import store
from mailguard.sources.imap import retries
from mailguard.sources.imap import store as imap_store
from mailguard.sources.imap.replies import bodies_in, entries_in
from mailguard.sources.mail import Mark
from mailstores.letters import ham, spam
from mailstores.proxy import HangUpError

BODIES = rb"BODY\.PEEK\[\]"
SENDING = rb"UID (MOVE|COPY)"
QUOTA = "mail_plugins = quota\nplugin {\n quota = count\n quota_vsizes = yes\n quota_rule = *:messages=4\n}"
servers = pytest.mark.parametrize("kind", ["move", "uidplus", "neither"])


def test_a_run_with_nothing_new_fetches_no_bodies(mailbox):
    mailbox.add(ham(3) + spam(2))
    mailbox.add(spam(1, 5), flags=["\\Flagged"])
    for move in (False, True):
        mailbox.sweep(move=move, since=EVER)
        mailbox.proxy.commands.clear()
        mailbox.sweep(move=move, since=EVER)
        mailbox.sweep(move=move)
        assert (mailbox.proxy.sent(BODIES), mailbox.results) == ([], [])
    mailbox.add(ham(1, 7))
    mailbox.sweep()
    assert [result.subject for result in mailbox.results] == ["Letter 7"]


def test_searches_and_fetches_are_bounded(mailbox, monkeypatch):
    monkeypatch.setattr(imap_store, "MESSAGES_A_SEARCH", 4)
    monkeypatch.setattr(imap_store, "UIDS_A_COMMAND", 3)
    monkeypatch.setattr(store, "BATCH_BYTES", 1200)
    for gap in mailbox.add(ham(14))[2:5]:
        mailbox.erase(gap)
    mailbox.sweep()
    assert [int(result.place.key) for result in mailbox.results] == [1, 2, *range(6, 15)]
    assert re.findall(rb"SEARCH UID (\S+)", b"".join(mailbox.proxy.commands)) == [b"1:7", b"8:11", b"12:14"]
    assert max(line.count(b",") for line in mailbox.proxy.sent(rb"FETCH")) == 2
    assert max(line.count(b",") for line in mailbox.proxy.sent(BODIES)) == 1


def test_a_search_that_answers_below_the_checkpoint_and_no_uidnext(mailbox):
    mailbox.add(ham(1), days_old=99)
    mailbox.proxy.on_reply = lambda line, reply: re.sub(rb"\* OK \[UIDNEXT.*\n", b"", reply)
    mailbox.sweep()
    mailbox.add(ham(1, 1))
    mailbox.proxy.on_reply = lambda line, reply: reply.replace(b"* SEARCH", b"* SEARCH 1")
    mailbox.sweep()
    assert [result.place.key for result in mailbox.results] == ["2"]


def test_a_renumbered_inbox_is_read_afresh(mailbox):
    unwanted, wanted = mailbox.add(spam(2)), mailbox.add(ham(2))
    mailbox.sweep(move=False)
    mailbox.renumber("INBOX")
    assert mailbox.sweep().moved == 2
    assert (mailbox.holds("INBOX"), mailbox.holds("Junk")) == (sorted(wanted), sorted(unwanted))


@servers
def test_an_inbox_renumbered_between_judging_and_moving(mailbox_on, kind):
    box = mailbox_on(kind)
    unwanted, wanted = box.add(spam(2)), box.add(ham(2))

    def renumber(tag):
        box.renumber("INBOX")
        raise HangUpError  # as Dovecot does

    box.proxy.once(SENDING, renumber)
    box.sweep()
    assert box.notices
    assert (box.holds("INBOX"), box.holds("Junk")) == (sorted(wanted), sorted(unwanted))


def test_no_uid_is_used_once_the_open_connection_shows_another_uidvalidity(mailbox, monkeypatch):
    monkeypatch.setattr(retries, "RETRIES", 0)
    mailbox.add(spam(1))
    mailbox.proxy.on_reply = lambda line, reply: (
        reply.replace(b"VALIDITY ", b"VALIDITY 2") if b"SELECT" in line else reply
    )
    with pytest.raises(UnavailableError, match="renumbered the mail in INBOX"):
        mailbox.sweep()
    assert not mailbox.proxy.sent(SENDING)


@servers
def test_undo_finds_mail_in_renumbered_folders(mailbox_on, kind):
    box = mailbox_on(kind)
    everything = box.add(spam(2) + ham(2))
    box.sweep()
    others = box.add(spam(2, 5), "Junk")
    box.renumber("Junk")
    box.renumber("INBOX")
    box.undo()
    assert (box.holds("INBOX"), box.holds("Junk")) == (sorted(everything), sorted(others))
    assert (box.sweep().moved, box.lessons(*others)) == (0, [None, None])


@pytest.mark.parametrize("kind", ["uidplus", "neither"])
def test_a_full_quota_leaves_the_originals_untouched(mailbox_on, mailguard, kind):
    box = mailbox_on(kind, settings=QUOTA)
    filler = box.add(ham(2))
    unwanted = box.add(spam(2))
    before = box.contents("INBOX")
    done = mailguard(*box.move_command)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Quota exceeded" in done.stderr
    assert "Empty Junk or Trash to make room" in done.stderr
    assert (box.contents("INBOX"), box.holds("Junk")) == (before, [])
    for message in filler:
        box.erase(message)
    box.sweep()
    assert box.holds("Junk") == sorted(unwanted)


def test_a_move_refused_for_quota(mailbox):
    unwanted = mailbox.add(spam(2))
    mailbox.proxy.once(SENDING, lambda tag: tag + b" NO [OVERQUOTA] Mailbox is full\r\n")
    with pytest.raises(RefusedError, match="make room"):
        mailbox.sweep()
    assert mailbox.holds("INBOX") == sorted(unwanted)
    assert mailbox.sweep().moved == 2


def test_a_copy_that_is_acknowledged_but_not_made_costs_no_original(mailbox_on):
    box = mailbox_on("uidplus")
    unwanted = box.add(spam(2))
    box.proxy.once(SENDING, lambda tag: tag + b" OK done\r\n")
    with pytest.raises(RefusedError, match="did not turn up"):
        box.sweep()
    assert box.holds("INBOX") == sorted(unwanted)


@pytest.mark.parametrize(("capability", "left"), [(b"", 0), (b" X-GM-EXT-1", 1)])
def test_a_move_that_the_server_left_half_done_is_finished_unless_it_has_labels(mailbox, capability, left):
    def copy_and_die(tag):
        mailbox.add(unwanted, "Junk")
        raise HangUpError

    unwanted = mailbox.add(spam(1))
    mailbox.proxy.on_reply = lambda line, reply: reply.replace(b"IMAP4rev1", b"IMAP4rev1" + capability)
    mailbox.proxy.once(SENDING, copy_and_die)
    assert mailbox.sweep().moved == 1
    assert (len(mailbox.contents("INBOX")), mailbox.holds("Junk")) == (left, unwanted)


def test_nothing_is_copied_from_a_folder_that_keeps_no_deleted_flag(mailbox_on):
    box = mailbox_on("uidplus")
    unwanted = box.add(spam(1))
    box.proxy.on_reply = lambda line, reply: re.sub(rb"(PERMANENTFLAGS .*)\\Deleted ", rb"\1", reply)
    with pytest.raises(RefusedError, match="may not be taken out of INBOX"):
        box.sweep()
    assert (box.holds("INBOX"), box.holds("Junk")) == (unwanted, [])


@pytest.mark.parametrize("kind", ["uidplus", "neither"])
def test_an_original_flagged_while_it_is_copied_stays_and_is_not_doubled(mailbox_on, kind):
    box = mailbox_on(kind)
    flagged, other = box.add(spam(2))
    box.proxy.once(SENDING, lambda tag: box.flag(flagged, "\\Flagged"))
    assert box.sweep().moved == 1
    assert (box.holds("INBOX"), box.holds("Junk")) == ([flagged], [other])
    box.undo()
    assert (box.holds("INBOX"), box.holds("Junk")) == (sorted([flagged, other]), [])


def test_a_server_that_always_stalls_does_not_keep_a_run_going_for_ever(mailbox, monkeypatch):
    def stall(line):
        if b"EXAMINE" in line and len(mailbox.notices) < 9:
            raise HangUpError

    monkeypatch.setattr(retries, "_HEALTHY_SECONDS", 0)
    mailbox.proxy.on_command = stall
    with pytest.raises(UnavailableError):
        mailbox.sweep()
    assert len(mailbox.notices) == retries.RETRIES


@servers
@pytest.mark.parametrize("moment", [rb"RFC822\.SIZE", BODIES, SENDING])
def test_a_message_that_vanishes_costs_only_itself(mailbox_on, kind, moment):
    box = mailbox_on(kind)
    first, vanishing, last = box.add(spam(3))
    box.proxy.once(moment, lambda tag: box.erase(vanishing))
    assert box.sweep().moved == 2
    assert (box.holds("INBOX"), box.holds("Junk")) == ([], sorted([first, last]))


@pytest.mark.parametrize("answer", [b" OK done", b" NO Some messages could not be fetched"])
def test_a_missing_body_is_an_error_now_and_is_asked_for_again(mailbox, answer):
    mailbox.add(spam(2))
    mailbox.proxy.on_command = lambda line: (
        line.split()[0] + answer + b"\r\n" if re.search(rb" 1\S* \(UID BODY", line) else None
    )
    assert mailbox.sweep().moved == 1
    assert [result.judgement.verdict for result in mailbox.results] == ["error", "spam"]
    mailbox.proxy.heal()
    assert mailbox.sweep().moved == 1


def test_a_message_that_dovecot_cannot_read_does_not_block_the_rest(mailbox):
    mailbox.add(spam(3))
    next(file for file in mailbox.maildir.glob("*/*,S=*") if b"Letter 1" in file.read_bytes()).chmod(0)
    assert mailbox.sweep().moved == 2
    assert [result.judgement.verdict for result in mailbox.results] == ["spam", "error", "spam"]


def test_another_clients_flag_change_does_not_overwrite_a_reply():
    lines = [b'5 (UID 1 FLAGS (\\Flagged) INTERNALDATE " 2-Jan-1970 01:00:00 +0100" RFC822.SIZE 9)', b"1 (FLAGS ())"]
    assert entries_in([*lines, b"2 (UID 8 FLAGS ())"]) == {"1": store.Entry("1", 9, 86_400, Mark.FLAGGED)}
    assert bodies_in([(b"5 (BODY[] {2}", b"hi"), b" UID 1)", b"1 (FLAGS ())", b"6 (UID 2 BODY[] NIL)"]) == {"1": b"hi"}


@pytest.mark.parametrize("status", [b"NO", b"BAD"])
def test_throttling_is_waited_out(mailbox, monkeypatch, status):
    pauses = []
    monkeypatch.setattr(retries.time, "sleep", pauses.append)
    mailbox.add(spam(1))
    throttled = b" %s Request is throttled. Suggested Backoff Time: 299961 milliseconds\r\n" % status
    mailbox.proxy.once(BODIES, lambda tag: tag + throttled)
    assert (mailbox.sweep().moved, pauses) == (1, [299.961])


def test_not_connected_is_retried_a_few_times_and_the_password_is_not_blamed(mailbox):
    refusal = b" BAD User is authenticated but not connected.\r\n"
    mailbox.proxy.on_command = lambda line: line.split()[0] + refusal if b"NAMESPACE" in line else None
    with pytest.raises(UnavailableError, match="IMAP is switched on"):
        mailbox.sweep()
    assert len(mailbox.proxy.sent(rb"LOGIN")) == 1 + retries.RETRIES


def test_mail_rescued_after_a_crash_stays_though_only_a_preview_saw_it(mailbox, monkeypatch):
    monkeypatch.setattr(retries, "RETRIES", 0)
    (rescued,) = mailbox.add(spam(1))

    def cut(line, reply):
        if re.search(SENDING, line):
            raise HangUpError
        return reply

    mailbox.proxy.on_reply = cut
    with pytest.raises(UnavailableError):
        mailbox.sweep()
    mailbox.proxy.heal()
    mailbox.drag(rescued, "Junk", "INBOX")
    mailbox.sweep(move=False)
    mailbox.sweep()
    assert mailbox.holds("INBOX") == [rescued]


def test_a_second_run_keeps_out(mailbox, monkeypatch):
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0.01)
    mailbox.add(spam(1))
    with locks.exclusive(mailbox.account.address), pytest.raises(UnavailableError, match="Another mailguard"):
        mailbox.sweep()
    assert mailbox.sweep().moved == 1


@pytest.mark.parametrize("name", ["Junk Email", "Courrier indésirable", "迷惑メール"])
def test_junk_is_found_by_name_under_a_prefix(mailbox_on, name):
    box = mailbox_on(namespace="prefix = INBOX.\nseparator = .")
    box.client.create_folder("INBOX.Projects.Spam")
    box.add(spam(1))
    with pytest.raises(SourceError, match=r"no Junk folder.*--junk: INBOX, INBOX\.Projects\.Spam"):
        box.sweep()
    assert not box.proxy.sent(BODIES)
    box.client.create_folder(f"INBOX.{name}")
    assert box.sweep().junk == f"INBOX.{name}"
    assert len(box.holds(f"INBOX.{name}")) == 1


def test_the_special_use_flag_in_any_case_beats_a_name(mailbox):
    mailbox.client.create_folder("Müll")
    mailbox.proxy.on_reply = lambda line, reply: re.sub(
        rb'\) "\." "?M&', lambda m: b" \\junk" + m[0], reply.replace(b" \\Junk", b"")
    )
    assert mailbox.sweep().junk == "Müll"


@servers
def test_folder_names_beyond_ascii(mailbox_on, kind):
    box = mailbox_on(kind)
    source, target = 'Büro & "Co" 100%', "垃圾 R&D"
    for name in (source, target):
        box.client.create_folder(name)
    unwanted = box.add(spam(1), source)
    box.sweep(folders=(unicodedata.normalize("NFD", source),), junk=target)
    assert (box.holds(source), box.holds(target), box.results[0].place.source) == ([], unwanted, source)
    box.undo()
    assert (box.holds(source), box.holds(target)) == (unwanted, [])
