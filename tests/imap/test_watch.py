import json
import signal
from contextlib import contextmanager
from itertools import islice

from mailguard.actions import watch
from mailguard.actions.scope import Scope
from mailguard.actions.sweep import Sweep, Tally
from mailguard.scanner import Scanner
from mailguard.sources.imap import retries
from mailguard.sources.imap.credentials import Credentials
from mailstores.letters import spam
from mailstores.mailbox import eventually, start
from mailstores.proxy import HangUpError


@contextmanager
def watching(box):
    with start(*box.move_command, "--watch", "--json") as process:
        try:
            yield process
        finally:
            process.kill()


def tallies(box):
    def make_sweep(scope):
        return Sweep(scope, Scanner.for_user, lambda total, suspects: False)

    events = watch.watch(Credentials(box.account), Scope(move=True), make_sweep, box.notices.append)
    return (event for event in events if isinstance(event, Tally))


def test_idle_moves_new_spam_allows_undo_and_stops_on_sigterm(mailbox, mailguard):
    with watching(mailbox) as process:
        assert eventually(lambda: mailbox.proxy.sent(rb" IDLE"))
        unwanted = mailbox.add(spam(1))
        assert json.loads(process.stdout.readline())["verdict"] == "spam"
        assert process.stderr.readline().startswith("Watching imap://")
        assert process.stderr.readline().startswith("Moved 1 message")
        assert mailguard(*mailbox.undo_command, "--yes").returncode == 0
        later = mailbox.add(spam(1, 1))
        assert eventually(lambda: mailbox.holds("Junk") == later)
        process.terminate()
        assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, mailbox.holds("INBOX")) == (0, unwanted)


def test_sigterm_between_copy_and_expunge_finishes_the_batch(mailbox_on):
    box = mailbox_on("uidplus")
    unwanted = box.add(spam(3))
    box.proxy.once(rb"UID COPY", lambda tag: process.send_signal(signal.SIGTERM))
    with watching(box) as process:
        process.communicate()
    assert (process.returncode, box.contents("INBOX"), box.holds("Junk")) == (0, {}, sorted(unwanted))


def test_without_idle_it_polls(mailbox_on, monkeypatch):
    monkeypatch.setattr(watch, "LOOK_EVERY_SECONDS", 0.01)
    box = mailbox_on("neither")
    sweeps = tallies(box)
    assert [tally.moved for tally in islice(sweeps, 2)] == [0, 0]
    box.add(spam(1))
    assert next(sweeps).moved == 1


def test_it_reconnects_with_growing_pauses(mailbox, monkeypatch):
    pauses = []
    monkeypatch.setattr(retries, "FIRST_PAUSE_SECONDS", 20)
    monkeypatch.setattr(retries.time, "sleep", pauses.append)

    def down_for_a_while(line):
        if b" IDLE" in line and not pauses:
            mailbox.add(spam(1))
            raise HangUpError(b"+ idling\r\n")
        if 0 < len(pauses) < 6:
            raise HangUpError

    mailbox.proxy.on_command = down_for_a_while
    assert [tally.moved for tally in islice(tallies(mailbox), 2)] == [0, 1]
    assert pauses == [20, 40, 80, 160, 300, 300]


def test_news_before_idle_is_acknowledged_does_not_end_the_watch(mailbox):
    def news_first(tag):
        mailbox.add(spam(1))
        return b"* 1 EXISTS\r\n+ idling\r\n"

    mailbox.proxy.once(rb" IDLE", news_first)
    assert [tally.moved for tally in islice(tallies(mailbox), 2)] == [0, 1]


def test_workers_do_not_outlive_a_killed_run(mailbox):
    def kill_at_the_second_batch(line):
        if b"BODY" in line and len(mailbox.proxy.sent(b"BODY")) == 2:
            process.kill()

    mailbox.add([message + b"x" * 1_500_000 for message in spam(3)])
    mailbox.proxy.on_command = kill_at_the_second_batch
    with watching(mailbox) as process:
        process.communicate(timeout=45)  # a worker would hold the pipes open
    assert process.returncode == -signal.SIGKILL


def test_two_runs_at_once_copy_each_message_once(mailbox_on):
    box = mailbox_on("uidplus")
    unwanted = box.add(spam(40))
    runs = [start(*box.move_command) for _ in range(2)]
    said = "".join(run.communicate()[1] for run in runs)
    assert ([run.returncode for run in runs], said.count("Moved 40")) == ([0, 0], 1)
    assert (box.holds("INBOX"), box.holds("Junk")) == ([], sorted(unwanted))
