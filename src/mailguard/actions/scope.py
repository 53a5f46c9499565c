"""Which folders and which days a run looks at, and where spam goes."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from mailguard.errors import SourceError
from mailguard.sources.mail import Role
from mailguard.sources.store import Folder, Store

# Providers empty Junk after about a month. Older mail is mail that the user has chosen to keep.
FIRST_RUN_DAYS = 30
EVER = 0.0
# Not translated, unlike the folders under them.
_SYSTEM_PARENTS = ("INBOX", "[GMAIL]", "[GOOGLE MAIL]")


@dataclass(frozen=True)
class Scope:
    """What the user asked for. `since` is in seconds since 1970; None is as far back as earlier runs went."""

    folders: tuple[str, ...] = ()
    junk: str | None = None
    since: float | None = None
    rescan: bool = False
    move: bool = False


def start_of(day: date) -> float:
    return max(datetime.combine(day, time()).timestamp(), EVER) if day.year > 1970 else EVER


def first_run_since() -> float:
    return start_of(date.today() - timedelta(days=FIRST_RUN_DAYS))


def choose_folders(store: Store, scope: Scope) -> tuple[list[Folder], Folder | None]:
    """The folders to look at, and Junk, which only a run that moves nothing can do without."""
    folders = store.folders()
    junk = _named(store, folders, scope.junk) if scope.junk else _junk(folders)
    if scope.move and junk is None:
        raise SourceError(
            f"{store.address} has no Junk folder. Make one, or name one of these with --junk: {_listed(folders)}."
        )
    inboxes = sorted((folder for folder in folders if folder.role is Role.INBOX), key=_rank)[:1]
    sources = list(dict.fromkeys(_named(store, folders, name) for name in scope.folders)) or inboxes
    if not sources:
        raise SourceError(f"{store.address} has no inbox. Name one of these with --folder: {_listed(folders)}.")
    if junk in sources:
        if scope.move:
            raise SourceError(f"{junk.name} cannot be both looked at and the place for spam. Name another folder.")
        junk = None
    return sources, junk


def _junk(folders: Sequence[Folder]) -> Folder | None:
    """A name counts only at the top: "Projects/Spam" is something that the user keeps."""
    candidates = (
        folder
        for folder in folders
        if folder.role is Role.JUNK
        and (folder.declared or all(parent.upper() in _SYSTEM_PARENTS for parent in folder.path[:-1]))
    )
    return min(candidates, key=_rank, default=None)


def _rank(folder: Folder) -> tuple[bool, int, str]:
    return not folder.declared, len(folder.path), folder.name


def _named(store: Store, folders: Sequence[Folder], name: str) -> Folder:
    exact = [folder for folder in folders if folder.name == name]
    alike = [folder for folder in folders if _folded(name) in (_folded(folder.name), _folded("/".join(folder.path)))]
    if len(found := exact or alike) != 1:
        raise SourceError(f"{store.address} has no folder {name!r}. Choose from: {_listed(folders)}.")
    return found[0]


def _folded(name: str) -> str:
    """macOS writes an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


def _listed(folders: Sequence[Folder]) -> str:
    return ", ".join(sorted(folder.name for folder in folders))
