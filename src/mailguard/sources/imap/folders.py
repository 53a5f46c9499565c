"""An account's folders and their roles."""

from functools import reduce

from imapclient import IMAPClient

from mailguard.sources.mail import Role
from mailguard.sources.roles import role_within
from mailguard.sources.store import Folder

# RFC 6154. Some servers write these in lower case.
_SPECIAL_USE = {
    b"\\junk": Role.JUNK,
    b"\\sent": Role.SENT,
    b"\\drafts": Role.DRAFTS,
    b"\\trash": Role.TRASH,
    b"\\archive": Role.ARCHIVE,
    b"\\all": Role.ARCHIVE,
}
_HOLDS_NO_MAIL = {b"\\noselect", b"\\nonexistent"}
_VIEWS = {b"\\all", b"\\flagged", b"\\important"}


def list_folders(client: IMAPClient) -> tuple[list[Folder], set[str]]:
    """The user's own folders, and the names of those among them that are only views of other folders."""
    personal, foreign = "", list[str]()
    if client.has_capability("NAMESPACE"):
        own, others, shared = (spaces or () for spaces in client.namespace())
        personal = own[0][0] if own else ""
        foreign = [prefix for prefix, _ in (*others, *shared) if prefix]
    folders, views = [], set()
    for listed, delimiter, name in client.list_folders():
        flags = {flag.lower() for flag in listed}
        if flags & _HOLDS_NO_MAIL or name.startswith(tuple(foreign)):
            continue
        short = name.removeprefix(personal)
        path = tuple(short.split(delimiter.decode())) if delimiter else (short,)
        declared = next((role for flag, role in _SPECIAL_USE.items() if flag in flags), None)
        if name.upper() == "INBOX":
            declared = Role.INBOX
        folders.append(Folder(name, path, declared or reduce(role_within, path, Role.OTHER), declared is not None))
        if flags & _VIEWS:
            views.add(name)
    return folders, views
