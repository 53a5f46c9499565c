import os
from contextlib import ExitStack

import pytest

from mailguard.sources.imap import retries
from mailstores.dovecot import HOW_TO_INSTALL, JUNK, PASSWORD, PROGRAM, running_dovecot
from mailstores.letters import install_model
from mailstores.mailbox import Mailbox

__all__ = ["any_mailbox", "dovecot_with", "mailbox", "mailbox_on"]

_BASICS = "imap_capability = IMAP4rev1 LITERAL+ SPECIAL-USE"
KINDS = {"move": "", "uidplus": f"{_BASICS} UIDPLUS IDLE", "neither": _BASICS, "maildir": ""}
_running = {}


@pytest.fixture(scope="session")
def dovecot_with():
    """Starts a server for each different configuration, once."""
    if not PROGRAM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(HOW_TO_INSTALL)
    with ExitStack() as stack:

        def get(*configuration):
            if configuration not in _running:
                _running[configuration] = stack.enter_context(running_dovecot(*configuration))
            return _running[configuration]

        yield get


@pytest.fixture
def mailbox_on(dovecot_with, home, monkeypatch):
    """Makes a new user's mailbox. Afterwards it checks that mailguard sent nothing that can destroy or upload mail."""
    monkeypatch.setenv("MAILGUARD_PASSWORD", PASSWORD)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setattr(retries, "FIRST_PAUSE_SECONDS", 0.01)
    install_model()
    made = []

    def make(kind="move", *, settings="", namespace=JUNK):
        made.append(Mailbox(dovecot_with(f"{KINDS[kind]}\n{settings}", namespace), on_disk=kind == "maildir"))
        made[-1].kind = kind
        return made[-1]

    yield make
    for box in made:
        box.close()
        unoffered = {"uidplus": rb"|UID MOVE", "neither": rb"|UID MOVE|UID EXPUNGE|IDLE"}.get(box.kind, b"")
        assert not box.proxy.sent(rb"(?i)^\S+ (EXPUNGE|CLOSE|APPEND|DELETE|UID EXPUNGE \S*[*:]%s)" % unoffered)
        assert not box.proxy.sent(rb"BODY\[|RFC822[ )]")


@pytest.fixture
def mailbox(mailbox_on):
    return mailbox_on()


@pytest.fixture(params=KINDS)
def any_mailbox(request, mailbox_on):
    return mailbox_on(request.param)
