"""Moves and undos that are killed or cut off at seeded points, then run again.

CI runs a few seeds. MAILGUARD_CRASH_RUNS=200 runs the full set.
"""

import math
import os
import random
import re
import subprocess
import sys
import time

import pytest

from mailguard.actions import journal
from mailguard.sources.imap.store import ImapStore
from mailguard.state import open_state
from mailstores.fixtures import KINDS
from mailstores.letters import ham, spam
from mailstores.mailbox import start
from mailstores.proxy import HangUpError

CHANGES = rb" UID (MOVE|COPY|STORE|EXPUNGE) "
CHANGES_A_BATCH = {"move": 1, "uidplus": 3, "neither": 2}
# Every move and every undo sends at least this many commands.
COMMANDS = 24
SELF_KILLING = """
import os, sys
from mailguard_cli.main import run
renames = 0
def audit(event, arguments):
    global renames
    if event == {event!r} and renames >= {after}:
        os.kill(os.getpid(), 9)
    renames += event == "os.rename"
sys.addaudithook(audit)
run()
"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("MAILGUARD_CRASH_RUNS", 4))))
def test_no_message_is_lost_or_doubled(mailbox_on, seed):
    dice = random.Random(seed)
    box = mailbox_on(list(KINDS)[seed % len(KINDS)])
    unwanted = spam(dice.choice([3, 20, 130]))
    unwanted += unwanted[:1]
    for message in dice.sample(unwanted + ham(5), len(unwanted) + 5):
        box.add([message], flags=dice.choice([[], ["\\Seen"], ["\\Seen", "$Label1"]]))
    box.add(ham(1, 9) + spam(1, 999), flags=["\\Deleted"])
    before, shown = box.contents("INBOX"), box.shown("INBOX")
    interrupt = kill_on_disk if box.on_disk else interrupt_on_the_wire

    assert interrupt(box, [*box.move_command, "--yes"], dice, len(unwanted))
    assert shown <= box.shown("INBOX") + box.shown("Junk")
    box.sweep()
    assert box.shown("INBOX") + box.shown("Junk") == shown
    assert box.holds("Junk") == sorted(unwanted)
    assert set(box.lessons(*unwanted)) == {None}

    assert interrupt(box, [*box.undo_command, "--yes"], dice, moved_by_the_last_run())
    assert shown <= box.shown("INBOX") + box.shown("Junk")
    while moved_by_the_last_run() is not None:
        box.undo()
    assert box.sweep().moved == 0
    assert (box.contents("INBOX"), box.holds("Junk")) == (before, [])


def moved_by_the_last_run():
    """None if there is no run to undo."""
    with open_state() as state:
        return next((len(journal.moves_in_run(state, store, run)) for run, store in journal.last_run(state)), None)


def interrupt_on_the_wire(box, command, dice, moves):
    """At one command: before the server hears it, in the middle of the reply, or a moment after the reply."""
    moment, kills = dice.choice(["before", "reply", "after"]), dice.random() < 0.6
    # Most runs aim at one of the commands that change mail, or just after it.
    changes = math.ceil(moves / ImapStore.moves_a_batch) * CHANGES_A_BATCH[box.kind]
    changes_to_go = dice.randint(1, changes) if dice.random() < 0.7 else 0
    countdown = dice.choice([0, 0, 0, 1, 2, 5, 9]) if changes_to_go else dice.randrange(COMMANDS)
    share, struck = dice.random(), []

    def is_due(line):
        nonlocal changes_to_go, countdown
        changes_to_go -= bool(re.search(CHANGES, line))
        countdown -= changes_to_go <= 0
        return not struck and (countdown < 0 or b"LOGOUT" in line)

    def strike(last_words=b""):
        struck.append(moment)
        if kills:
            process.kill()
        raise HangUpError(last_words)

    def on_reply(line, reply):
        if not is_due(line):
            return reply
        if moment == "after":
            box.proxy.client.sendall(reply)
            time.sleep(share / 200)
        return strike(reply[: int(len(reply) * share)] if moment == "reply" else b"")

    if moment == "before":
        box.proxy.on_command = lambda line: strike() if is_due(line) else None
    else:
        box.proxy.on_reply = on_reply
    with start(*command) as process:
        _, errors = process.communicate()
    box.proxy.heal()
    assert process.returncode == (-9 if kills else 0), errors
    return bool(struck)


def kill_on_disk(box, command, dice, moves):
    """Just before one of the renames, or at the first look into a folder after it."""
    event, after = dice.choice([("os.rename", dice.randrange(moves)), ("os.scandir", dice.randint(1, moves))])
    script = SELF_KILLING.format(event=event, after=after)
    done = subprocess.run([sys.executable, "-c", script, *map(str, command)], capture_output=True)
    # A dead process's lock is broken only after two minutes.
    for lock in box.maildir.rglob("dovecot-uidlist.lock"):
        lock.unlink()
    return done.returncode == -9
