"""One user's account: what they do with their mail program, and mailguard run on it."""

import subprocess
import sys
import time
import uuid
from collections import Counter
from datetime import UTC, datetime

from imapclient import IMAPClient

from mailguard.actions import journal
from mailguard.actions.scope import Scope
from mailguard.actions.sweep import Sweep
from mailguard.actions.undo import undo
from mailguard.config import Account
from mailguard.learning import load_lessons
from mailguard.message import parse
from mailguard.scanner import Scanner
from mailguard.sources.imap.credentials import Credentials
from mailguard.sources.imap.retries import persevere
from mailguard.sources.maildir_store import MaildirStore
from mailguard.state import open_state
from mailstores.dovecot import PASSWORD
from mailstores.proxy import Proxy

DAY = 86_400


class Mailbox:
    """With `on_disk`, mailguard works on Dovecot's Maildir, so that Dovecot is the judge of that too."""

    def __init__(self, dovecot, *, on_disk=False):
        self.dovecot, self.on_disk, self.user = dovecot, on_disk, uuid.uuid4().hex
        self.maildir = dovecot.maildir(self.user)
        self._log_in()
        for _, _, name in self.client.list_folders():  # opening a folder puts it on disk
            self.client.select_folder(name, readonly=True)
        self.proxy = Proxy(dovecot)
        self.account = Account("127.0.0.1", self.user, self.proxy.port, ca_file=str(dovecot.certificate))
        self.options = ["--host", "127.0.0.1", "--port", self.proxy.port, "--user", self.user]
        self.options += ["--ca-file", dovecot.certificate]
        self.move_command = ["scan", self.maildir, "--move-spam"] if on_disk else ["imap", "--move-spam", *self.options]
        self.undo_command = ["undo"] if on_disk else ["undo", *self.options]
        self.notices = []

    def close(self):
        self.proxy.close()
        self.client.shutdown()

    def add(self, messages, folder="INBOX", *, flags=(), days_old=0):
        arrived = datetime.fromtimestamp(time.time() - days_old * DAY, UTC)
        for message in messages:
            self.client.append(folder, message, flags, arrived)
        return messages

    def drag(self, message, source, target):
        """Dovecot obeys these commands even where it is set not to advertise them."""
        self.client._imap.uid("MOVE", str(self._uid(message, source)), self.client._normalise_folder(target))

    def flag(self, message, flag, folder="INBOX"):
        self.client.add_flags([self._uid(message, folder)], [flag])

    def erase(self, message, folder="INBOX"):
        uid = self._uid(message, folder)
        self.client.delete_messages([uid])
        self.client._imap.uid("EXPUNGE", str(uid))

    def renumber(self, folder):
        """A new UIDVALIDITY, with the UIDs dealt out again in reverse."""
        messages = self._fetch(folder)
        self.client.select_folder(folder)
        self.client.delete_messages(list(messages))
        self.client.expunge()
        self.client.logout()
        directory = self.maildir if folder == "INBOX" else self.maildir / f".{folder}"
        for file in (*directory.glob("dovecot.index*"), directory / "dovecot-uidlist", *self.maildir.glob("*.list.*")):
            file.unlink()
        self._log_in()
        for found in reversed(messages.values()):
            self.client.append(folder, found[b"BODY[]"], _lasting(found), found[b"INTERNALDATE"])

    def contents(self, folder):
        """Each message's bytes and flags."""
        return Counter((found[b"BODY[]"], _lasting(found)) for found in self._fetch(folder).values())

    def shown(self, folder):
        """As `contents`, without what is flagged as deleted."""
        return Counter({held: n for held, n in self.contents(folder).items() if b"\\Deleted" not in held[1]})

    def holds(self, folder):
        return sorted(message for message, _ in self.shown(folder).elements())

    def lessons(self, *messages):
        """For each message True if it is learned as spam, False if as ham, else None."""
        with open_state() as state:
            labels = load_lessons(state).labels
        return [labels.get(parse(message).fingerprint) for message in messages]

    def sweep(self, *, move=True, confirm=lambda total, suspects: False, **scope):
        """Gives the tally, and leaves the results in `results`."""
        sweep = Sweep(Scope(move=move, **scope), Scanner.for_user, confirm)
        self.results = self._with_store(sweep.run)
        return sweep.tally

    def undo(self):
        with open_state() as state:
            ((run, _),) = journal.last_run(state)
        self._with_store(lambda store: [undo(store, run, lambda moves: True)])

    def _log_in(self):
        self.client = IMAPClient("127.0.0.1", self.dovecot.plain_port, ssl=False, timeout=60)
        self.client._imap.debug = 0
        self.client.login(self.user, PASSWORD)

    def _with_store(self, work):
        if self.on_disk:
            return list(work(MaildirStore(self.maildir)))
        return list(persevere(Credentials(self.account), work, self.notices.append))

    def _fetch(self, folder):
        self.client.select_folder(folder, readonly=True)
        return self.client.fetch(self.client.search(), ["BODY.PEEK[]", "FLAGS", "INTERNALDATE"])

    def _uid(self, message, folder):
        uid = next(
            uid
            for uid, found in self._fetch(folder).items()
            if found[b"BODY[]"] == message and b"\\Deleted" not in found[b"FLAGS"]
        )
        self.client.select_folder(folder)
        return uid


def start(*arguments, **options):
    """The real command, left running."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([sys.executable, "-m", "mailguard_cli", *map(str, arguments)], text=True, **options)


def eventually(condition):
    deadline = time.monotonic() + 45
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return met


def _lasting(found):
    return tuple(sorted(set(found[b"FLAGS"]) - {b"\\Recent"}))
