"""What earlier runs have seen of a folder, and the spam that still waits there."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mailguard.limits import MAX_MESSAGE_BYTES
from mailguard.sources.mail import Mark
from mailguard.sources.store import Entry, Store, still_there


@dataclass(frozen=True)
class Suspect:
    """Mail judged spam that has not been moved. `judged_at` names the scanner that said so."""

    key: str
    fingerprint: str
    delivery: str
    arrived: float
    sender: str
    subject: str
    judged_at: float


class Checkpoint:
    """All mail that lay in the folder at `cursor` and arrived from `since` on has been seen.

    Each message is noted as it is seen, so a run that is cut short loses little.
    """

    cursor: int | None
    since: float | None
    looked_at: float | None

    def __init__(self, state: sqlite3.Connection, store: Store, folder: str, *, is_junk: bool = False) -> None:
        self.folder, self.position = folder, store.position(folder)
        self._state, self._store, self._opened_at = state, store, time.time()
        self._has_gaps = False
        name, epoch = (store.address, folder, is_junk), self.position.epoch
        with state:
            state.execute(
                "INSERT OR IGNORE INTO checkpoints (store, folder, is_junk, epoch) VALUES (?, ?, ?, ?)", (*name, epoch)
            )
            self._id, known_epoch, self.cursor, self.since, self.looked_at = state.execute(
                "SELECT id, epoch, cursor, since, looked_at FROM checkpoints "
                "WHERE store = ? AND folder = ? AND is_junk = ?",
                name,
            ).fetchone()
            if known_epoch != epoch:
                self.reset()

    def reset(self) -> None:
        self.cursor = self.since = self.looked_at = None
        self._save()
        for table in ("sightings", "suspects"):
            self._state.execute(f"DELETE FROM {table} WHERE checkpoint = ?", (self._id,))

    def covers(self, since: float) -> bool:
        return self.since is not None and self.since <= since

    def unseen(self, since: float) -> Iterator[Entry]:
        """New mail comes whatever its date, because a message that is dragged in keeps its old one."""
        entries = self._store.entries(self.folder, after=self.cursor, since=None if self.covers(since) else since)
        return (entry for entry in entries if Mark.DELETED not in entry.marks and not self.has_seen(entry.key))

    def has_seen(self, key: str) -> bool:
        found = self._state.execute("SELECT 1 FROM sightings WHERE checkpoint = ? AND key = ?", (self._id, key))
        return bool(found.fetchall())

    def note(self, key: str, delivery: str) -> None:
        self._state.execute("REPLACE INTO sightings VALUES (?, ?, ?)", (self._id, key, delivery))

    def note_unread(self, entry: Entry) -> None:
        """Mail that the store did not hand over is asked for again by the next run."""
        if entry.size > MAX_MESSAGE_BYTES:
            self.note(entry.key, "")
        else:
            self._has_gaps = True

    def forget(self, key: str) -> None:
        _forget(self._state, self._id, key)

    def advance(self, since: float) -> None:
        """Call when all of `unseen` has been noted."""
        if not self._has_gaps:
            self.cursor, self.looked_at = self.position.cursor, self._opened_at
            self.since = self.since if self.covers(since) else since
            self._save()
        self._state.commit()

    def keys_of(self, delivery: str) -> list[str]:
        rows = self._state.execute(
            "SELECT key FROM sightings INDEXED BY sightings_by_delivery WHERE delivery = ? AND checkpoint = ?",
            (delivery, self._id),
        )
        return [key for (key,) in rows]

    def suspect(self, suspect: Suspect) -> None:
        values = (self._id, *vars(suspect).values())
        self._state.execute("REPLACE INTO suspects VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)

    def acquit(self, key: str) -> None:
        self._state.execute("DELETE FROM suspects WHERE checkpoint = ? AND key = ?", (self._id, key))

    def suspects(self) -> Iterator[Suspect]:
        """Read a page at a time, so that the caller may write in between."""
        last = ""
        while page := self._state.execute(
            "SELECT key, fingerprint, delivery, arrived, sender, subject, judged_at FROM suspects "
            "WHERE checkpoint = ? AND key > ? ORDER BY key LIMIT 500",
            (self._id, last),
        ).fetchall():
            yield from (Suspect(*row) for row in page)
            last = page[-1][0]

    def _save(self) -> None:
        self._state.execute(
            "UPDATE checkpoints SET epoch = ?, cursor = ?, since = ?, looked_at = ? WHERE id = ?",
            (self.position.epoch, self.cursor, self.since, self.looked_at, self._id),
        )


@dataclass(frozen=True)
class Sighting:
    checkpoint: int
    folder: str
    epoch: int
    key: str


def sightings_of(state: sqlite3.Connection, store: Store, delivery: str, *, in_junk: bool) -> list[Sighting]:
    """Where this message has been seen, either in Junk or outside it."""
    rows = state.execute(
        "SELECT id, folder, epoch, key FROM sightings CROSS JOIN checkpoints ON id = checkpoint "
        "WHERE delivery = ? AND is_junk = ? AND store = ?",
        (delivery, in_junk, store.address),
    )
    return [Sighting(*row) for row in rows]


def lingering(store: Store, sightings: Iterable[Sighting]) -> set[Sighting]:
    """Those whose message has not left, or of which that cannot be told."""
    by_folder: defaultdict[tuple[str, int], list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        by_folder[sighting.folder, sighting.epoch].append(sighting)
    names = {folder.name for folder in store.folders()} if by_folder else set()
    found: set[Sighting] = set()
    for (folder, epoch), group in by_folder.items():
        if folder in names and store.position(folder).epoch == epoch:
            there = still_there(store, folder, [sighting.key for sighting in group])
            group = [sighting for sighting in group if sighting.key in there]
        found.update(group)
    return found


def forget_sightings(state: sqlite3.Connection, sightings: Iterable[Sighting]) -> None:
    for sighting in sightings:
        _forget(state, sighting.checkpoint, sighting.key)


def _forget(state: sqlite3.Connection, checkpoint: int, key: str) -> None:
    for table in ("sightings", "suspects"):
        state.execute(f"DELETE FROM {table} WHERE checkpoint = ? AND key = ?", (checkpoint, key))
