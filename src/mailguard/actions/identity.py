"""Knowing a message again in another folder, where it has another key."""

import hashlib
from collections.abc import Iterable, Iterator

from mailguard.message import Message, parse
from mailguard.sources.store import Entry, Store


def delivery_of(message: Message) -> str:
    """The same for a message and its copies, but not for a second one just like it: that has its own Received line."""
    stamp = "".join(message.header("received").split())
    return hashlib.sha256(f"{message.fingerprint}{stamp}".encode(errors="replace")).hexdigest()[:32]


def read_messages(store: Store, folder: str, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Message | None]]:
    """None where the store would not hand it over."""
    return ((entry, None if mail.raw is None else parse(mail.raw)) for entry, mail in store.read(folder, entries))
