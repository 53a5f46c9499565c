"""Which Maildirs belong together as one account, so that spam goes to that account's own Junk."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mailguard.errors import SourceError
from mailguard.sources import folders
from mailguard.sources.discovery import _is_maildir as is_maildir
from mailguard.sources.mail import Role
from mailguard.sources.roles import role_of
from mailguard.sources.store import Folder

_DEEPEST_ACCOUNT = 2


def accounts_at(path: Path) -> list[tuple[Path, Path | None]]:
    """The root of each account that `path` holds or lies in, and `path` itself if it is one folder of that account."""
    if not path.exists():
        raise SourceError(f"{path} does not exist. Check the path.")
    whole = path.resolve()
    if is_maildir(whole):
        is_top = any(child.name.startswith(".") and is_maildir(child) for child in _children(whole))
        for root in () if is_top else whole.parents[:_DEEPEST_ACCOUNT]:
            if (is_maildir(root) or _has_inbox(root)) and whole in maildirs_in(root):
                return [(root, whole)]
        return [(whole, None)]
    roots = list(_roots(whole, _DEEPEST_ACCOUNT)) or ([whole] if maildirs_in(whole) else [])
    if not roots:
        raise SourceError(
            f"{path} holds no Maildir, and an mbox is never rewritten. "
            "Scan it without --move-spam, or use `mailguard imap --move-spam` on its account."
        )
    return [(root, None) for root in roots]


def maildirs_in(root: Path) -> dict[Path, Folder]:
    found = {}
    if is_maildir(root):
        role = role_of(root.name)
        name = "INBOX" if role is Role.OTHER and not _has_inbox(root) else root.name
        found[root] = Folder(name, (name,), role_of(name))

    def add_below(directory: Path, parent: folders.Folder, plain_levels: int) -> None:
        for child in _children(directory):
            holds_mail = is_maildir(child)
            dotted = child.name.startswith(".") or child.name.upper().startswith("INBOX.")
            # Some mbsync set-ups flatten "[Gmail]/Spam" to "[Gmail].Spam".
            shown = parent.child(child.name, dotted=dotted or child.name.startswith("["))
            if holds_mail and shown.name and all(folder.name != shown.name for folder in found.values()):
                found[child] = Folder(shown.name, tuple(shown.name.split("/")), shown.role)
            if not child.is_symlink() and (holds_mail or (plain_levels and not child.name.startswith("."))):
                add_below(child, shown, plain_levels - (not holds_mail))

    add_below(root, folders.Folder(), _DEEPEST_ACCOUNT)
    return found


def _roots(directory: Path, levels: int) -> Iterator[Path]:
    is_plus_plus = is_maildir(directory) and any(c.name.startswith(".") and is_maildir(c) for c in _children(directory))
    if is_plus_plus or _has_inbox(directory):
        yield directory
    elif levels:
        for child in _children(directory):
            yield from _roots(child, levels - 1)


def _has_inbox(directory: Path) -> bool:
    return any(role_of(child.name) is Role.INBOX and is_maildir(child) for child in _children(directory))


def _children(directory: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(p for p in directory.iterdir() if p.name not in ("cur", "new", "tmp") and p.is_dir())
    return []
