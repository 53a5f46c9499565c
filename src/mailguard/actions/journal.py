"""The record of what mailguard has moved to Junk."""

import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from enum import StrEnum


class Status(StrEnum):
    MOVED = "moved"
    # Undone, or dragged back by the user.
    RETURNED = "returned"
    # Looked for in Junk and not found.
    GONE = "gone"


@dataclass(frozen=True)
class Move:
    """One message's way to Junk. `run` is when its run began; `epoch` and `key` are its old place in `source`."""

    run: float
    store: str
    source: str
    epoch: int
    key: str
    target: str
    fingerprint: str
    delivery: str
    arrived: float
    sender: str
    subject: str


_COLUMNS = ", ".join(field.name for field in fields(Move))


def unreviewed_moves(state: sqlite3.Connection) -> set[str]:
    """Fingerprints of mail that mailguard moved and the user has not corrected. Training must not learn from them."""
    rows = state.execute(
        "SELECT fingerprint FROM moves WHERE status != ? EXCEPT SELECT fingerprint FROM corrections", (Status.RETURNED,)
    )
    return {fingerprint for (fingerprint,) in rows}


def record(state: sqlite3.Connection, move: Move, status: Status) -> None:
    values = (*astuple(move), status)
    state.execute(f"INSERT INTO moves ({_COLUMNS}, status) VALUES ({', '.join('?' * len(values))})", values)


def set_status(state: sqlite3.Connection, moves: Iterable[Move], status: Status) -> None:
    state.executemany(
        "UPDATE moves SET status = ? WHERE delivery = ? AND run = ? AND store = ? AND source = ? AND key = ?",
        ((status, move.delivery, move.run, move.store, move.source, move.key) for move in moves),
    )


def moves_of(state: sqlite3.Connection, store: str, delivery: str) -> list[Move]:
    """The moves of this message that still stand."""
    rows = state.execute(
        f"SELECT {_COLUMNS} FROM moves WHERE delivery = ? AND store = ? AND status != ?",
        (delivery, store, Status.RETURNED),
    )
    return [Move(*row) for row in rows]


def moves_in_run(state: sqlite3.Connection, store: str, run: float) -> list[Move]:
    """What that run moved and is, for all we know, still in Junk."""
    rows = state.execute(
        f"SELECT {_COLUMNS} FROM moves WHERE store = ? AND run = ? AND status = ? ORDER BY id",
        (store, run, Status.MOVED),
    )
    return [Move(*row) for row in rows]
