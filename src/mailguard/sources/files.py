"""The shards of local mail: runs of small files, byte ranges of a big mbox, and streams."""

import gzip
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mailguard.limits import MAX_MESSAGE_BYTES, TOO_LARGE
from mailguard.sources import emlx, mbox
from mailguard.sources.folders import Folder
from mailguard.sources.kinds import GZIP_START, Kind, kind_of
from mailguard.sources.mail import Mail, Mark, Place
from mailguard.sources.marks import maildir_marks, maildir_name, with_mbox_notes

READ_ERRORS = (OSError, EOFError, zlib.error)
STANDARD_INPUT = "-"


class MailFile(NamedTuple):
    """A file, or the messages of an mbox that begin in `start`..`end`. Paths are strings: a tree has millions."""

    path: str
    kind: Kind
    folder: Folder
    size: int
    not_junk_letters: str = ""
    start: int = 0
    end: int = sys.maxsize
    is_gzip: bool = False
    marks: Mark = Mark.NONE

    def place(self, key: str = "", marks: Mark = Mark.NONE) -> Place:
        return Place(self.path, key, self.folder.name, self.folder.role, marks or self.marks)

    def open(self) -> BufferedIOBase:
        return gzip.open(self.path) if self.is_gzip else open(self.path, "rb")  # noqa: PTH123


@dataclass(frozen=True, slots=True)
class FileShard:
    files: tuple[MailFile, ...]
    size: int

    def read(self) -> Iterator[Mail]:
        listing = cache(_maildir_listing)
        for file in self.files:
            try:
                if file.kind is Kind.MBOX:
                    yield from _read_mbox(file)
                    continue
                try:
                    yield from _read_messages(file)
                except FileNotFoundError:
                    # Mail clients rename a Maildir file whenever its flags change.
                    path = Path(file.path)
                    in_maildir = listing(path.parent.parent) if file.kind is Kind.MAILDIR_MESSAGE else {}
                    yield from _read_messages(file._replace(path=in_maildir.get(maildir_name(path.name), file.path)))
            except READ_ERRORS as error:
                yield Mail(file.place(), None, (unreadable(error),))


@dataclass(frozen=True, slots=True)
class StreamShard:
    """Standard input or a named pipe: one message or an mbox. It can be read once, by the process that holds it."""

    path: str
    size: int = 0

    def read(self) -> Iterator[Mail]:
        folder = Folder("standard input" if self.path == STANDARD_INPUT else self.path)
        file = MailFile(self.path, Kind.MESSAGE, folder, 0)
        try:
            with self._open() as opened:
                stream: mbox.Readable = opened
                head = stream.read(mbox.HEAD_BYTES)
                if head.startswith(GZIP_START):
                    stream = gzip.GzipFile(fileobj=_Resumed(head, opened))  # type: ignore[call-overload]
                    head = stream.read(mbox.HEAD_BYTES)
                if (kind := kind_of(head)) in (Kind.MBOX, Kind.DAMAGED_MBOX):
                    yield from _mails(file, mbox.split(stream, mbox.Dialect.of(head), head=head))
                elif head:
                    yield _message(file._replace(kind=kind), head + _read_to_limit(stream))
        except READ_ERRORS as error:
            yield Mail(file.place(), None, (unreadable(error),))

    def _open(self) -> AbstractContextManager[BinaryIO]:
        return nullcontext(sys.stdin.buffer) if self.path == STANDARD_INPUT else Path(self.path).open("rb")


@dataclass(slots=True)
class _Resumed:
    """A stream with the bytes that were taken from it put back."""

    head: bytes
    rest: mbox.Readable

    def read(self, size: int) -> bytes:
        taken, self.head = self.head[:size], self.head[size:]
        return taken or self.rest.read(size)


def unreadable(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "the file was moved or deleted during the scan"
    if isinstance(error, OSError) and error.strerror:
        return f"the file cannot be read: {error.strerror}"
    return "the compressed file is damaged or cut off"


def _read_mbox(file: MailFile) -> Iterator[Mail]:
    with file.open() as stream:
        dialect = mbox.Dialect.of(stream.read(mbox.HEAD_BYTES))
        stream.seek(max(file.start - 1, 0))
        yield from _mails(file, mbox.split(stream, dialect, file.start, file.end))


def _mails(file: MailFile, entries: Iterator[mbox.Entry]) -> Iterator[Mail]:
    for offset, separator, raw in entries:
        if raw is None:
            yield Mail(file.place(str(offset)), None, (TOO_LARGE,))
        elif place := with_mbox_notes(file.place(str(offset)), separator, raw):
            yield Mail(place, raw)


def _read_messages(file: MailFile) -> Iterable[Mail]:
    """One message, unless a file named .eml turns out to be an mbox of several."""
    if file.size > MAX_MESSAGE_BYTES:
        return [Mail(file.place(), None, (TOO_LARGE,))]
    if file.is_gzip:
        with file.open() as stream:
            data = _read_to_limit(stream)
    else:
        with open(file.path, "rb", 0) as unbuffered:  # noqa: PTH123
            data = unbuffered.read()
    # Dovecot's zlib plugin compresses each file and leaves its name alone.
    if data.startswith(GZIP_START) and not file.is_gzip:
        return _read_messages(file._replace(is_gzip=True))
    if (
        file.kind is Kind.MESSAGE
        and data.startswith(b"From ")
        and mbox.later_separator(data)
        and mbox.starts_mbox(data)
    ):
        return _read_mbox(file)
    return [_message(file, data)]


def _read_to_limit(stream: mbox.Readable) -> bytes:
    chunks, size = [], 0
    while size <= MAX_MESSAGE_BYTES and (chunk := stream.read(1 << 20)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def _message(file: MailFile, data: bytes) -> Mail:
    if len(data) > MAX_MESSAGE_BYTES:
        return Mail(file.place(), None, (TOO_LARGE,))
    if file.kind is Kind.EMLX:
        raw, marks, problems = emlx.unwrap(data, Path(file.path))
        return Mail(file.place(marks=marks), raw, problems)
    if file.kind is Kind.MAILDIR_MESSAGE:
        name = file.path.rpartition(os.sep)[2]
        return Mail(file.place(maildir_name(name), maildir_marks(name, file.not_junk_letters)), data)
    return Mail(file.place(), data)


def _maildir_listing(maildir: Path) -> dict[str, str]:
    paths: dict[str, str] = {}
    for subfolder in ("new", "cur"):
        with suppress(OSError), os.scandir(maildir / subfolder) as entries:
            paths.update((maildir_name(entry.name), entry.path) for entry in entries)
    return paths
