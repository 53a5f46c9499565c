"""A tree of Maildirs as a `Store`. A move is one rename, so a file's bytes and date never change."""

import os
import re
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from mailguard.errors import RefusedError, SourceError
from mailguard.sources import folders
from mailguard.sources.dovecot_keywords import translated
from mailguard.sources.files import FileShard, MailFile
from mailguard.sources.kinds import Kind
from mailguard.sources.mail import Mail
from mailguard.sources.maildir_trees import maildirs_in
from mailguard.sources.marks import maildir_marks, maildir_name, not_junk_letters
from mailguard.sources.store import Entry, Folder, Position

# File times are coarser than the clock.
_CURSOR_MARGIN_SECONDS = 3
# Dovecot's sizes stay true. The UIDs of mbsync and offlineimap (U=, FMD5=) belong to the old folder.
_KEPT_FIELDS = re.compile(r",[SW]=\d+")


class MaildirStore:
    """A cursor is a time: a file's ctime tells when it was put in its folder."""

    keeps_dates = False
    leaves_originals = False
    # Each batch lists both folders in full.
    moves_a_batch = 10_000

    def __init__(self, root: Path) -> None:
        self.address = str(root)
        self._maildirs = maildirs_in(root)
        self._by_name = {folder.name: path for path, folder in self._maildirs.items()}
        self._listings: dict[str, dict[str, str]] = {}

    def folders(self) -> Sequence[Folder]:
        return list(self._maildirs.values())

    def name_of(self, maildir: Path) -> str:
        return self._maildirs[maildir].name

    def position(self, folder: str) -> Position:
        return Position(0, int(time.time()) - _CURSOR_MARGIN_SECONDS)

    def entries(self, folder: str, *, after: int | None = None, since: float | None = None) -> Iterator[Entry]:
        for entry, changed in self._entries(folder, list(self._list(folder))):
            if (after is not None and changed >= after) or (since is not None and entry.arrived >= since):
                yield entry

    def look_up(self, folder: str, keys: Sequence[str]) -> dict[str, Entry]:
        if keys:
            self._list(folder)
        return {entry.key: entry for entry, _ in self._entries(folder, keys)}

    def read(self, folder: str, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Mail]]:
        maildir = self._by_name[folder]
        shown, letters = folders.Folder(folder, self._maildirs[maildir].role), not_junk_letters(maildir)
        for entry in entries:
            if path := self._listings[folder].get(entry.key):
                (mail,) = FileShard((MailFile(path, Kind.MAILDIR_MESSAGE, shown, entry.size, letters),), 0).read()
                if mail.raw is not None or self.look_up(folder, [entry.key]):
                    yield entry, mail

    def send(self, folder: str, keys: Sequence[str], target: str) -> None:
        source, destination = self._by_name[folder], self._by_name[target]
        for key in keys:
            if (path := self._listings[folder].get(key)) is None:
                continue
            file = Path(path)
            base = maildir_name(file.name)
            try:
                info = translated(file.name.removeprefix(base), source, destination)
                unique = f"{int(time.time())}.R{secrets.token_hex(12)}.mailguard{''.join(_KEPT_FIELDS.findall(base))}"
                (destination / file.parent.name).mkdir(mode=0o700, exist_ok=True)
                file.rename(destination / file.parent.name / (unique + info))
            except OSError as error:
                raise RefusedError(
                    f"Cannot move {file} to {destination}: {error.strerror}. "
                    "Check that both folders are writable and on one file system, and run again."
                ) from error

    def remove(self, folder: str, keys: Sequence[str]) -> None:
        """A rename leaves nothing behind."""

    def revive(self, folder: str, keys: Sequence[str]) -> None:
        """Nothing is ever flagged as deleted here."""

    def _list(self, folder: str) -> dict[str, str]:
        """Paths by key."""
        paths: dict[str, str] = {}
        for part in ("new", "cur"):
            directory = self._by_name[folder] / part
            try:
                with suppress(FileNotFoundError), os.scandir(directory) as files:
                    for file in files:
                        if not file.name.startswith(".") and file.is_file():
                            paths[_key(file.name)] = file.path
            except OSError as error:
                raise SourceError(f"Cannot read {directory}: {error.strerror}. Check its permissions.") from error
        self._listings[folder] = paths
        return paths

    def _entries(self, folder: str, keys: Iterable[str]) -> Iterator[tuple[Entry, float]]:
        letters = not_junk_letters(self._by_name[folder])
        for key in keys:
            with suppress(KeyError, FileNotFoundError):
                path = Path(self._listings[folder][key])
                status = path.stat()
                yield (
                    Entry(key, status.st_size, max(status.st_mtime, 0), maildir_marks(path.name, letters)),
                    status.st_ctime,
                )


def _key(file_name: str) -> str:
    """What stays of a name when a client changes the flags, or mbsync adds its UID."""
    return re.sub(r",U=\d+", "", maildir_name(file_name)).encode(errors="backslashreplace").decode()
