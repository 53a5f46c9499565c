"""The recipes of docs/delivery.md, with the real programs."""

import os
import re
import shlex
from pathlib import Path

import pytest

from delivery.setting import COMMAND, HAM, SPAM, is_flagged, program, run, untagged
from mailstores.dovecot import PASSWORD
from mailstores.fixtures import dovecot_with  # noqa: F401
from mailstores.mailbox import Mailbox
from sample_mail import sample

MANUAL = Path(__file__).parents[2] / "docs" / "delivery.md"


def write_script(path, command):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o700)


@pytest.fixture
def deliver(home):
    """Runs procmail on the manual's recipe, and gives the contents of the inbox and of Junk."""
    user, procmail = home.parent, program("procmail")
    recipe = re.search(r"```procmail\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    write_script(user / ".local/bin/mailguard", COMMAND)
    (user / "Maildir").mkdir()

    def deliver(*messages, command=None):
        rules = re.sub(r"\| .*", f"| {shlex.join(map(str, command))}", recipe) if command else recipe
        (user / "rules").write_text(rules)
        settings = [f"HOME={user}", f"MAILGUARD_HOME={home}", f"DEFAULT={user}/Maildir/", f"ORGMAIL={user}/mbox"]
        for message in messages:
            assert run(procmail, "-m", *settings, user / "rules", stdin=message).returncode == 0
        folders = (user / "Maildir/new", user / "Maildir/.Junk/new")
        return [[file.read_bytes() for file in folder.glob("*")] for folder in folders]

    return deliver


@pytest.mark.parametrize("through_spamc", [False, True])
def test_procmail_sorts_mail(deliver, model, shared_server, through_spamc):
    command = shared_server.spamc_command if through_spamc else None
    [ham], [spam] = deliver(b"X-Spam-Flag: YES\n" + HAM, SPAM, command=command)
    # procmail ends each message with an empty line.
    assert (untagged(ham), untagged(spam)) == (HAM + b"\n", SPAM + b"\n")


def test_procmail_delivers_although_the_model_is_broken(deliver, model):
    (model / "manifest.json").write_text("broken")
    assert deliver(SPAM) == [[SPAM + b"\n"], []]


def test_isbg_learns_and_sorts(server, dovecot_with, tmp_path):  # noqa: F811
    isbg = program("isbg")
    # isbg takes no options for spamc, and this one must reach no other server.
    write_script(tmp_path / "spamc", server.spamc_command)
    missed = sample(False, 7, words="invoice overdue parcel customs fee")
    box = Mailbox(dovecot_with())
    try:
        box.client.create_folder("Missed")
        box.add([missed], "Missed")
        box.add([HAM, SPAM])
        account = ["--imaphost", "127.0.0.1", "--imapport", box.dovecot.plain_port, "--nossl", "--imapuser", box.user]
        done = run(
            *(isbg, "--spamc", *account, "--imappasswd", PASSWORD, "--noninteractive"),
            *("--spaminbox", "Junk", "--learnspambox", "Missed", "--maxsize", 256000000, "--flag"),
            env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path)},
        )
        assert done.returncode == 0, done.stderr
        [junk] = box.holds("Junk")
        assert is_flagged(junk)
        assert untagged(junk).split() == SPAM.split()
        assert len(box.holds("INBOX")) == 2
        assert box.lessons(missed) == [True]
    finally:
        box.close()
