"""An IMAP account as a `Store`, over one connection."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from itertools import pairwise

from imapclient import DELETED, IMAPClient

from mailguard.chunks import chunks
from mailguard.errors import RefusedError, UnavailableError
from mailguard.limits import MAX_MESSAGE_BYTES, TOO_LARGE
from mailguard.sources.imap.connection import connect, plain_errors
from mailguard.sources.imap.credentials import Credentials
from mailguard.sources.imap.folders import list_folders
from mailguard.sources.imap.replies import Lines, bodies_in, entries_in, gmail_ids_in
from mailguard.sources.mail import Mail, Place
from mailguard.sources.store import Entry, Folder, Position, in_batches

# Servers refuse much longer command lines.
UIDS_A_COMMAND = 500
# imaplib refuses a reply line above 1 MB, which is about 90,000 UIDs of ten digits.
MESSAGES_A_SEARCH = 20_000
_DAY = 86_400
# Dovecot hangs up at a message that it cannot read, which would keep us from all the mail after it.
_HANG_UPS_TO_SKIP = 2

HangUps = Counter[tuple[str, str]]
"""How often a connection was lost while this folder's message with this key was due."""


@contextmanager
def open_store(credentials: Credentials, hang_ups: HangUps | None = None) -> Iterator["ImapStore"]:
    with connect(credentials) as client:
        yield ImapStore(client, credentials, Counter() if hang_ups is None else hang_ups)


class ImapStore:
    keeps_dates = True
    moves_a_batch = 100

    def __init__(self, client: IMAPClient, credentials: Credentials, hang_ups: HangUps) -> None:
        self.address = credentials.account.address
        self._client = client
        self._credentials = credentials
        self._hang_ups = hang_ups
        self._selected: str | None = None
        self._can_delete = False
        self._epochs: dict[str, int] = {}
        with self._asking("its capabilities"):
            self._capabilities = {capability.decode() for capability in client.capabilities()}
        self.is_gmail = "X-GM-EXT-1" in self._capabilities
        self.leaves_originals = not self._capabilities & {"MOVE", "UIDPLUS"}
        self.folders()

    def folders(self) -> Sequence[Folder]:
        with self._asking("the list of folders"):
            folders, self.views = list_folders(self._client)
        self._roles = {folder.name: folder.role for folder in folders}
        return folders

    def position(self, folder: str) -> Position:
        return self._select(folder)[0]

    def entries(self, folder: str, *, after: int | None = None, since: float | None = None) -> Iterator[Entry]:
        for uids in chunks(self._uids(folder, after, since), UIDS_A_COMMAND):
            yield from self._entries(folder, uids).values()

    def newest_first(self, folder: str) -> Iterator[Entry]:
        for uids in chunks(reversed(list(self._uids(folder, 0, None))), UIDS_A_COMMAND):
            yield from self._entries(folder, uids).values()

    def look_up(self, folder: str, keys: Sequence[str]) -> dict[str, Entry]:
        if keys:
            self._select(folder)  # an open folder may go on showing mail that has left it
        return {
            key: entry for part in chunks(keys, UIDS_A_COMMAND) for key, entry in self._entries(folder, part).items()
        }

    def gmail_ids(self, folder: str, keys: Sequence[str]) -> dict[str, int]:
        return gmail_ids_in(self._fetch(folder, keys, "X-GM-MSGID"))

    def read(self, folder: str, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Mail]]:
        for batch in in_batches(entries):
            bodies = self._bodies(folder, [entry for entry in batch if entry.size <= MAX_MESSAGE_BYTES])
            for entry in batch:
                place = Place(folder, entry.key, folder, self._roles[folder], entry.marks)
                if entry.size > MAX_MESSAGE_BYTES:
                    yield entry, Mail(place, None, (TOO_LARGE,))
                elif entry.key in bodies:
                    yield entry, Mail(place, bodies.pop(entry.key))
                elif self.look_up(folder, [entry.key]):
                    # One bad message makes some servers give up on the rest of a batch.
                    body = self._bodies(folder, [entry]).get(entry.key)
                    yield entry, Mail(place, body, ("the server did not send it",) if body is None else ())

    def send(self, folder: str, keys: Sequence[str], target: str) -> None:
        if keys:
            self._select(folder, writable=True)
            # Such a server would make the copies, and answer OK to a flag that it does not keep.
            if not self._can_delete and "MOVE" not in self._capabilities:
                raise RefusedError(f"Mail may not be taken out of {folder}. Ask its administrator for that right.")
            with self._asking(f"to put mail in {target}"):
                (self._client.move if "MOVE" in self._capabilities else self._client.copy)(keys, target)

    def remove(self, folder: str, keys: Sequence[str]) -> None:
        # MOVE too leaves originals if the server dies halfway. But a label or a view shows the moved message itself.
        if keys and not ("MOVE" in self._capabilities and (self.is_gmail or folder in self.views)):
            self._select(folder, writable=True)
            with self._asking(f"to take copied mail out of {folder}"):
                self._client.add_flags(keys, [DELETED], silent=True)
                if "UIDPLUS" in self._capabilities:
                    self._client.uid_expunge(keys)

    def revive(self, folder: str, keys: Sequence[str]) -> None:
        if keys:
            self._select(folder, writable=True)
            with self._asking(f"to change flags in {folder}"):
                self._client.remove_flags(keys, [DELETED], silent=True)

    def wait(self, folder: str, known: Position, seconds: float) -> None:
        """Return when `folder` may have changed since it was at `known`, or else after `seconds`."""
        if self.position(folder) != known:
            return
        if "IDLE" not in self._capabilities:
            time.sleep(seconds)
            return
        try:
            with self._asking("to wait for mail"):
                self._client.idle()
                self._client.idle_check(seconds)
                self._client.idle_done()  # only this notices a closed connection
        except RefusedError as error:  # imapclient also fails if news comes before IDLE is acknowledged
            raise UnavailableError(str(error)) from None

    def _asking(self, request: str) -> AbstractContextManager[None]:
        return plain_errors(self._credentials, request)

    def _select(self, folder: str, *, writable: bool = False) -> tuple[Position, int]:
        """Open a folder, and give its position and how many messages it holds."""
        self._selected = None
        with self._asking(f"to open {folder}"):
            status = self._client.select_folder(folder, readonly=not writable)
            epoch, count = status.get(b"UIDVALIDITY", 0), status.get(b"EXISTS", 0)
            # Old servers leave UIDNEXT out.
            last = (
                status[b"UIDNEXT"] - 1 if b"UIDNEXT" in status else count and max(self._client.search("*"), default=0)
            )
        if self._epochs.setdefault(folder, epoch) != epoch:
            raise UnavailableError(f"The server has renumbered the mail in {folder}. Run again.")
        self._selected = folder
        self._can_delete = DELETED.lower() in map(bytes.lower, status.get(b"PERMANENTFLAGS", [DELETED]))
        return Position(epoch, last), count

    def _open(self, folder: str) -> None:
        if self._selected != folder:
            self._select(folder)

    def _uids(self, folder: str, after: int | None, since: float | None) -> Iterator[str]:
        position, count = self._select(folder)
        seen_to = position.cursor if after is None else min(after, position.cursor)
        if count and since is not None:
            # SINCE compares days in the server's time zone, so it is given one to spare.
            dated = ["SINCE", datetime.fromtimestamp(since - _DAY, UTC).date()] if since > _DAY else []
            yield from self._search(folder, count, 0, seen_to, dated)
        if count:
            yield from self._search(folder, count, seen_to, position.cursor, [])

    def _search(self, folder: str, count: int, above: int, last: int, criteria: list[object]) -> Iterator[str]:
        """The matching UIDs in a range, a window at a time. Sequence numbers give the edges, as UIDs have gaps."""
        if above >= last:
            return
        edges = []
        if min(count, last - above) > MESSAGES_A_SEARCH:
            edges = self._matching(folder, [",".join(map(str, range(MESSAGES_A_SEARCH, count, MESSAGES_A_SEARCH)))])
        for low, high in pairwise([above, *(edge for edge in edges if above < edge < last), last]):
            found = self._matching(folder, ["UID", f"{low + 1}:{high}", *criteria])
            yield from (str(uid) for uid in found if low < uid <= high)

    def _matching(self, folder: str, criteria: Sequence[object]) -> list[int]:
        self._open(folder)
        with self._asking(f"to search {folder}"):
            return sorted(self._client.search(criteria))

    def _entries(self, folder: str, keys: Sequence[str]) -> dict[str, Entry]:
        found = entries_in(self._fetch(folder, keys, "FLAGS INTERNALDATE RFC822.SIZE", whole=True))
        return {key: found[key] for key in keys if key in found}

    def _bodies(self, folder: str, entries: Sequence[Entry]) -> dict[str, bytes]:
        keys = [entry.key for entry in entries if self._hang_ups[folder, entry.key] < _HANG_UPS_TO_SKIP]
        try:
            found = bodies_in(self._fetch(folder, keys, "BODY.PEEK[]"))
        except UnavailableError as error:
            received = bodies_in(self._client._imap.untagged_responses.get("FETCH", []))
            if not error.wait and (due := [key for key in keys if key not in received]):
                self._hang_ups[folder, min(due, key=int)] += 1
            raise
        return {
            entry.key: found[entry.key]
            for entry in entries
            if found.get(entry.key) or (entry.key in found and not entry.size)
        }

    def _fetch(self, folder: str, keys: Sequence[str], items: str, *, whole: bool = False) -> Lines:
        """What came before a refusal is kept, unless the reply must be `whole`: there, silence means "gone"."""
        if not keys:
            return []
        self._open(folder)
        imap = self._client._imap
        imap.untagged_responses.clear()
        refusal = None
        try:
            with self._asking(f"to read {folder}"):
                status, said = imap._simple_command("UID", "FETCH", ",".join(keys), f"(UID {items})")
                if status != "OK":
                    raise IMAPClient.Error(said[-1].decode(errors="replace"))
        except RefusedError as error:
            refusal = error
        lines: Lines = imap.untagged_responses.pop("FETCH", [])
        if refusal and whole:
            self._select(folder)
            if set(map(str, self._matching(folder, ["UID", ",".join(keys)]))) - set(entries_in(lines)):
                raise refusal
        return lines
