"""What the user has taught: corrections, and the people that they have written to."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from email.utils import getaddresses

import numpy as np

from mailguard.html_text import Link
from mailguard.message import Message
from mailguard.similarity import BINS, Sketches, sketch

_KEPT_CHARACTERS = 50_000
_KEPT_LINKS = 200


@dataclass(frozen=True)
class Lessons:
    """What a scan needs of it. Row i of `sketches` belongs to entry i of `labels` and `senders`."""

    labels: dict[str, bool] = field(default_factory=dict)
    senders: tuple[str, ...] = ()
    sketches: Sketches = field(default_factory=lambda: np.empty((0, BINS), np.uint32))
    correspondents: frozenset[str] = frozenset()


def learn(state: sqlite3.Connection, message: Message, *, is_spam: bool) -> bool:
    """Record a correction, replacing the opposite one. False if it was known already."""
    changed = state.execute(
        "INSERT INTO corrections VALUES (?, ?, ?, ?, ?) ON CONFLICT (fingerprint) "
        "DO UPDATE SET is_spam = excluded.is_spam WHERE is_spam != excluded.is_spam",
        (message.fingerprint, is_spam, message.sender_address, sketch(message).tobytes(), _pack(message)),
    )
    return changed.rowcount > 0


def forget(state: sqlite3.Connection, message: Message) -> bool:
    """Drop a correction. False if there was none."""
    return state.execute("DELETE FROM corrections WHERE fingerprint = ?", (message.fingerprint,)).rowcount > 0


def corrections(state: sqlite3.Connection) -> Iterator[tuple[str, Message, bool]]:
    """Each correction's fingerprint, message (without pictures) and label, for training."""
    rows = state.execute("SELECT fingerprint, content, is_spam FROM corrections ORDER BY fingerprint")
    return ((fingerprint, _unpack(content), bool(is_spam)) for fingerprint, content, is_spam in rows)


def recipients(sent: Message) -> set[str]:
    """Whom the user wrote to. Their own address is left out: spammers like to forge it."""
    written = [value for name in ("to", "cc", "bcc") for value in sent.headers.get(name, ())]
    return {address.lower() for _, address in getaddresses(written) if "@" in address} - {sent.sender_address}


def add_correspondents(state: sqlite3.Connection, addresses: Iterable[str]) -> None:
    state.executemany("INSERT OR IGNORE INTO correspondents VALUES (?)", ((address,) for address in addresses))


def load_lessons(state: sqlite3.Connection) -> Lessons:
    rows = state.execute("SELECT fingerprint, is_spam, sender, sketch FROM corrections ORDER BY fingerprint").fetchall()
    return Lessons(
        labels={row[0]: bool(row[1]) for row in rows},
        senders=tuple(row[2] for row in rows),
        sketches=np.frombuffer(b"".join(row[3] for row in rows), "<u4").reshape(-1, BINS),
        correspondents=frozenset(row[0] for row in state.execute("SELECT address FROM correspondents")),
    )


def _pack(message: Message) -> bytes:
    content = {
        "headers": dict(message.headers),
        "subject": message.subject,
        "sender_name": message.sender_name,
        "sender_address": message.sender_address,
        "text": " ".join(message.text.split())[:_KEPT_CHARACTERS],
        "hidden_text": " ".join(message.hidden_text.split())[:_KEPT_CHARACTERS],
        "links": message.links[:_KEPT_LINKS],
        "remote_pictures": message.remote_pictures,
        "attachment_names": message.attachment_names,
    }
    return zlib.compress(json.dumps(content).encode())


def _unpack(packed: bytes) -> Message:
    content = json.loads(zlib.decompress(packed))
    return Message(**content | {"links": [Link(*link) for link in content["links"]]})
