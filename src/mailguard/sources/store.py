"""A store is a set of folders between which mail can be moved: an IMAP account or a tree of Maildirs.

A message's `key` names it within one folder, for as long as that folder's `epoch` (IMAP's UIDVALIDITY) lasts.
A `cursor` is a moment in a folder's history, from which the mail put there later can be listed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from mailguard.sources.mail import Mail, Mark, Role

BATCH_MESSAGES = 500
BATCH_BYTES = 4_000_000


@dataclass(frozen=True)
class Folder:
    """`path` is the name split into levels, without a prefix that all folders share.

    `declared` says that the server gave the role, so that it is no guess from the name.
    """

    name: str
    path: tuple[str, ...]
    role: Role
    declared: bool = False


@dataclass(frozen=True)
class Position:
    epoch: int
    cursor: int


@dataclass(frozen=True, slots=True)
class Entry:
    """What is known of a message without reading it. `arrived` is in seconds since 1970."""

    key: str
    size: int
    arrived: float
    marks: Mark


class Store(Protocol):
    @property
    def address(self) -> str:
        """Names the store in the journal."""

    @property
    def keeps_dates(self) -> bool:
        """Whether `Entry.arrived` is the time of delivery, and not that of a later download."""

    @property
    def leaves_originals(self) -> bool:
        """Whether `remove` can only flag mail as deleted."""

    @property
    def moves_a_batch(self) -> int:
        """How many messages are journalled and moved at once."""

    def folders(self) -> Sequence[Folder]: ...

    def position(self, folder: str) -> Position: ...

    def entries(self, folder: str, *, after: int | None = None, since: float | None = None) -> Iterator[Entry]:
        """At least the mail put there after the cursor `after`, and the mail that arrived from `since` on."""

    def look_up(self, folder: str, keys: Sequence[str]) -> dict[str, Entry]:
        """Those of `keys` that are there now."""

    def read(self, folder: str, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Mail]]:
        """Changes no flag, and passes over mail that has gone."""

    def send(self, folder: str, keys: Sequence[str], target: str) -> None:
        """Move mail with its flags, or where that cannot be done in one step, copy it."""

    def remove(self, folder: str, keys: Sequence[str]) -> None:
        """Take away the originals that `send` has left, and nothing else."""

    def revive(self, folder: str, keys: Sequence[str]) -> None:
        """Take the deleted flag off originals that `remove` has left."""


def still_there(store: Store, folder: str, keys: Sequence[str]) -> dict[str, Entry]:
    """As `look_up`, without mail that is flagged as deleted."""
    return {key: entry for key, entry in store.look_up(folder, keys).items() if Mark.DELETED not in entry.marks}


def in_batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """As much as is read at once."""
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        if batch and (len(batch) == BATCH_MESSAGES or size + entry.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += entry.size
    if batch:
        yield batch
