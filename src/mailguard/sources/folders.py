"""Names on disk -> the folders that a mail client shows."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from mailguard.sources.mail import Role
from mailguard.sources.roles import role_within

_STORE_SUFFIX = re.compile(r"(?<=.)(?:\.(?:sbd|mbox|imapmbox|mbx|mbs|gz))+$", re.IGNORECASE)
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")


@dataclass(frozen=True, slots=True)
class Folder:
    name: str = ""
    role: Role = Role.OTHER

    def child(self, on_disk: str, siblings: Collection[str] = (), *, dotted: bool = False) -> "Folder":
        """The subfolder stored under this name. `dotted` is Maildir++, where `.Lists.Python` is two levels."""
        name = _STORE_SUFFIX.sub("", on_disk)
        levels = [_from_imap(level) for level in (name.split(".") if dotted else [name]) if level]
        role = self.role
        for level in levels:
            role = role_within(role, level)
        if name.lower() == "ham":
            role = Role.LABELLED_HAM
        elif name.lower() == "spam" and any(_STORE_SUFFIX.sub("", other).lower() == "ham" for other in siblings):
            role = Role.LABELLED_SPAM
        return Folder("/".join(filter(None, [self.name, *levels])), role)


def _from_imap(name: str) -> str:
    """Dovecot and offlineimap keep names on disk in IMAP's form of UTF-7 (RFC 3501, 5.1.3)."""
    with suppress(UnicodeError):
        return _SHIFTED.sub(
            lambda run: f"+{run[1].replace(',', '/')}-".encode().decode("utf-7") if run[1] else "&", name
        )
    return name
