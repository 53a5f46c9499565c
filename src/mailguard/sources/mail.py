"""What every source yields: a message's bytes, where they lie, and what the mailbox knows about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import Protocol


class Role(Enum):
    """What a folder is for."""

    INBOX = "inbox"
    SENT = "sent"
    ARCHIVE = "archive"
    JUNK = "junk"
    TRASH = "trash"
    DRAFTS = "drafts"
    OTHER = "other"
    # The two halves of a data set: `ham/` beside `spam/`.
    LABELLED_HAM = "ham"
    LABELLED_SPAM = "spam"


class Mark(Flag):
    """What the user or their mail client has noted on a message."""

    NONE = 0
    SEEN = auto()
    ANSWERED = auto()
    FLAGGED = auto()
    DELETED = auto()
    NOT_JUNK = auto()


@dataclass(frozen=True, slots=True)
class Place:
    """Where a message lies. `source` is its file or IMAP folder, `key` its place there."""

    source: str
    key: str
    folder: str
    role: Role = Role.OTHER
    marks: Mark = Mark.NONE


@dataclass(frozen=True, slots=True)
class Mail:
    """One stored message, or a picture file. `raw` is None where it could not be read; `problems` says why."""

    place: Place
    raw: bytes | None
    problems: tuple[str, ...] = ()


class Shard(Protocol):
    """A picklable share of a mailbox that one worker reads by itself."""

    @property
    def size(self) -> int:
        """Roughly its bytes on disk, for progress bars."""

    def read(self) -> Iterator[Mail]: ...
