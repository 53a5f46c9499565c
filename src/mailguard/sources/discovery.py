"""Paths -> the mail under them, cut into shards. Formats are told by content, and may be mixed in one tree."""

import os
import re
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from mailguard.errors import SourceError
from mailguard.sources import mbox
from mailguard.sources.files import READ_ERRORS, STANDARD_INPUT, FileShard, MailFile, StreamShard
from mailguard.sources.folders import Folder
from mailguard.sources.kinds import GZIP_START, Kind, kind_of
from mailguard.sources.mail import Mail, Mark, Role, Shard
from mailguard.sources.marks import mh_unseen, not_junk_letters

SHARD_BYTES = 3_000_000
SHARD_FILES = 400
_MAILDIR_PARTS = ("cur", "new")
_KIND_BY_SUFFIX = {"eml": Kind.MESSAGE, "emlx": Kind.EMLX}
# Search indexes and caches hold copies of messages and pictures.
_COPIES = re.compile(r"\.notmuch|\.git|cache2|.*\.mozmsgs")
_DELETED_IN_MH = re.compile(r"[,#][0-9]+")
_ADVICE = {
    Kind.DOVECOT_DBOX: "in Dovecot's own dbox format, which mailguard cannot read. Use `mailguard imap`.",
    Kind.ARCHIVE: "an archive, which mailguard does not open. Unpack it if it holds mail.",
    Kind.OUTLOOK_STORE: "an Outlook data file, which mailguard cannot read. Convert it with readpst, or use IMAP.",
    Kind.OUTLOOK_MESSAGE: "an Outlook .msg file, which mailguard cannot read. Save it as .eml, or use msgconvert.",
}


@dataclass
class Inventory:
    """`passed_over` counts files that are not mail. With `has_stream`, only this process can read the shards."""

    shards: list[Shard] = field(default_factory=list)
    passed_over: int = 0
    warnings: list[str] = field(default_factory=list)
    has_stream: bool = False

    def read(self) -> Iterator[Mail]:
        for shard in self.shards:
            yield from shard.read()


def discover(paths: Sequence[Path]) -> Inventory:
    """Find the mail in files and trees; `-` is standard input. A folder that is reached twice is listed once."""
    for path in paths:
        _check(path)
    survey = _Survey()
    for path in paths:
        survey.add_path(path)
    survey.close_shard()
    return survey.inventory


def _check(path: Path) -> None:
    if str(path) == STANDARD_INPUT:
        return
    try:
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        raise SourceError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise SourceError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if not os.access(path, os.R_OK | os.X_OK if stat.S_ISDIR(mode) else os.R_OK):
        raise SourceError(f"{path} cannot be read: Permission denied. Check its owner and mode.")


class _Survey:
    """One walk over the given paths."""

    def __init__(self) -> None:
        self.inventory = Inventory()
        self.files: list[MailFile] = []
        self.size = 0
        self.visited: set[tuple[int, int]] = set()
        self.directories: list[tuple[Path, Folder]] = []
        self.links: deque[tuple[Path, Folder]] = deque()

    def add_path(self, path: Path) -> None:
        if str(path) == STANDARD_INPUT or not (path.is_dir() or path.is_file()):
            self.close_shard()
            self.inventory.shards.append(StreamShard(str(path)))
            self.inventory.has_stream = True
            return
        whole = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
        if path.is_file():
            if whole.parent.name in _MAILDIR_PARTS and _is_maildir(whole.parent.parent):
                letters = not_junk_letters(whole.parent.parent)
                folder = Folder(whole.parent.parent.name)
                self._add(MailFile(str(path), Kind.MAILDIR_MESSAGE, folder, path.stat().st_size, letters))
            elif self._first_visit(path):
                self._add_file(str(path), path.stat().st_size, Folder(whole.parent.name), _top_folder(whole))
        elif whole.name in _MAILDIR_PARTS and _is_maildir(whole.parent):
            self._add_maildir_part(path, Folder(whole.parent.name), not_junk_letters(whole.parent))
        else:
            self._walk(path, _top_folder(whole))

    def close_shard(self) -> None:
        if self.files:
            self.inventory.shards.append(FileShard(tuple(self.files), self.size))
            self.files, self.size = [], 0

    def _walk(self, root: Path, folder: Folder) -> None:
        self.directories.append((root, folder))
        # Links come last, so that a folder which is also linked to goes by its real name.
        while self.directories or self.links:
            if self.directories:
                self._add_directory(*self.directories.pop())
                continue
            link, folder = self.links.popleft()
            if not root.resolve().is_relative_to(link.resolve()):
                self._add_directory(link, folder)

    def _add_directory(self, directory: Path, folder: Folder) -> None:
        entries = self._entries(directory)
        names = {entry.name for entry in entries}
        labels = [name for name in names if name[:3].lower() == "ham"]
        is_maildir = not names.isdisjoint(_MAILDIR_PARTS) and _is_maildir(directory)
        if is_maildir:
            own, letters = folder, not_junk_letters(directory)
            is_top = directory.name.lower() in ("maildir", ".maildir") or any(
                name.startswith(".") and _is_maildir(directory / name) for name in names
            )
            if is_top and folder.role is Role.OTHER:
                own = replace(folder, role=Role.INBOX)
            for part in sorted(names.intersection(_MAILDIR_PARTS)):
                self._add_maildir_part(directory / part, own, letters)
        in_apple_box = any(part.endswith((".mbox", ".imapmbox")) for part in directory.parts)
        unseen = mh_unseen(directory) if ".mh_sequences" in names else None
        below: list[tuple[Path, Folder]] = []
        for entry in entries:
            name = entry.name
            if is_maildir and name in (*_MAILDIR_PARTS, "tmp"):
                continue
            size = self._file_size(entry)
            if size is not None and unseen is not None and name.isdecimal():
                marks = Mark.NONE if any(int(name) in span for span in unseen) else Mark.SEEN
                self._add(MailFile(entry.path, Kind.MESSAGE, folder, size, marks=marks))
            elif size is not None and not _DELETED_IN_MH.fullmatch(name):
                is_own_box = name == "mbox" and in_apple_box  # Apple exports to Name.mbox/mbox
                self._add_file(entry.path, size, folder, folder if is_own_box else (name, labels))
            elif not os.path.isdir(entry.path):  # noqa: PTH112
                self.inventory.passed_over += 1
            elif _COPIES.fullmatch(name):
                self.inventory.passed_over += sum(len(files) for _, _, files in os.walk(entry.path))
            elif not (name == "Attachments" and "Messages" in names):  # read with their .partial.emlx
                path = Path(entry.path)
                if in_apple_box and _is_apple_plumbing(name):
                    child = folder
                else:
                    dotted = (name.startswith(".") or name.upper().startswith("INBOX.")) and _is_maildir(path)
                    child = folder.child(name, labels, dotted=dotted)
                (self.links if entry.is_symlink() else below).append((path, child))
        self.directories += reversed(below)

    def _add_maildir_part(self, part: Path, folder: Folder, letters: str) -> None:
        """All in `cur` and `new` is mail by definition, except dot files, so nothing is opened here."""
        for entry in self._entries(part):
            if entry.name.startswith(".") or (size := self._file_size(entry)) is None:
                self.inventory.passed_over += 1
            else:
                self._add(MailFile(entry.path, Kind.MAILDIR_MESSAGE, folder, size, letters))

    def _add_file(self, path: str, size: int, parent: Folder, as_mbox: Folder | tuple[str, list[str]]) -> None:
        name = path.rpartition(os.sep)[2]
        file = MailFile(path, Kind.MESSAGE, parent, size)
        # "._name" is the resource fork that macOS leaves on other file systems.
        if not name.startswith("._") and (kind := _KIND_BY_SUFFIX.get(name.lower().rpartition(".")[2])):
            self._add(file._replace(kind=kind))
            return
        try:
            file, head = _sniffed(file)
        except READ_ERRORS:
            self._add(file)  # reading it fails again, and gives a result that says why
            return
        kind = kind_of(head, name)
        if kind is Kind.DAMAGED_MBOX and (start := mbox.later_separator(head)):
            self.inventory.warnings.append(f"{path} has {start:,} bytes that are not mail before its first message.")
            kind, file = Kind.MBOX, file._replace(start=start)
        if kind is Kind.MBOX:
            folder = as_mbox if isinstance(as_mbox, Folder) else parent.child(*as_mbox)
            if _is_loose_message(name, head) and folder.role in (parent.role, Role.OTHER):
                folder = parent
            self._add_mbox(file._replace(kind=kind, folder=folder), head)
        elif kind in (Kind.MESSAGE, Kind.EMLX):
            self._add(file._replace(kind=kind))
        else:
            self.inventory.passed_over += 1
            if advice := _ADVICE.get(kind):
                self.inventory.warnings.append(f"{path} is {advice}")

    def _add_mbox(self, file: MailFile, head: bytes) -> None:
        cuts = [file.start]
        if file.size > SHARD_BYTES and not file.is_gzip:
            dialect = mbox.Dialect.of(head)
            if not dialect.counted:
                cuts = list(range(file.start, file.size, SHARD_BYTES))
            else:
                with suppress(OSError), file.open() as stream:
                    stream.seek(max(file.start - 1, 0))
                    for entry in mbox.split(stream, dialect, file.start):
                        if entry.offset >= cuts[-1] + SHARD_BYTES:
                            cuts.append(entry.offset)
        for start, end in pairwise([*cuts, file.end]):
            self._add(file._replace(start=start, end=end, size=max(min(end, file.size) - start, 0)))

    def _add(self, file: MailFile) -> None:
        self.files.append(file)
        self.size += file.size
        if self.size >= SHARD_BYTES or len(self.files) >= SHARD_FILES:
            self.close_shard()

    def _entries(self, directory: Path) -> list[os.DirEntry[str]]:
        try:
            if not self._first_visit(directory):
                return []
            with os.scandir(directory) as entries:
                return sorted(entries, key=lambda entry: entry.name)
        except OSError as error:
            self.inventory.warnings.append(f"{directory} was left out: {error.strerror}.")
            return []

    def _first_visit(self, path: Path) -> bool:
        status = path.stat()
        identity = (status.st_dev, status.st_ino)
        is_new = identity not in self.visited
        self.visited.add(identity)
        return is_new

    @staticmethod
    def _file_size(entry: os.DirEntry[str]) -> int | None:
        """None for all but regular files: opening a pipe or a device could block for ever."""
        try:
            # entry.stat() would keep its 700 bytes for each file of a huge folder.
            return os.path.getsize(entry.path) if entry.is_file() else None  # noqa: PTH202
        except OSError:
            return None if entry.is_symlink() else 0


def _sniffed(file: MailFile) -> tuple[MailFile, bytes]:
    with file.open() as stream:
        head = stream.read(mbox.HEAD_BYTES)
    return _sniffed(file._replace(is_gzip=True)) if head.startswith(GZIP_START) and not file.is_gzip else (file, head)


def _is_loose_message(name: str, head: bytes) -> bool:
    """Messages saved one a file often keep their separator line. They have numbers for names, and are no folders."""
    return any(map(str.isdigit, name)) and not name.endswith(".mbox") and not mbox.later_separator(head)


def _top_folder(path: Path) -> Folder:
    siblings = [name for name in ("ham", "Ham", "HAM", f"ham{path.suffix}") if os.path.exists(path.parent / name)]  # noqa: PTH110
    dotted = (path.name.startswith(".") or path.name.upper().startswith("INBOX.")) and _is_maildir(path)
    return Folder().child(path.name, siblings, dotted=dotted)


def _is_maildir(path: Path) -> bool:
    """Copies and git checkouts lose empty folders, so `cur` alone will do. "new" alone is an ordinary name."""
    return os.path.isdir(path / "cur") or (os.path.isdir(path / "new") and os.path.isdir(path / "tmp"))  # noqa: PTH112


def _is_apple_plumbing(name: str) -> bool:
    """Name.mbox/UUID/Data/1/2/Messages is all one folder."""
    return name in ("Data", "Messages") or name.isdigit() or (len(name) == 36 and name.count("-") == 4)
