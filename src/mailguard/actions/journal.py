"""The record of what mailguard has moved to Junk, and of what it is about to move."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass, fields
from enum import StrEnum

from mailguard.sources.store import Position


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


@dataclass(frozen=True)
class Transfer:
    """A batch on its way to Junk or, with `is_undo`, back. `moves` is by key in `source`, whose epoch is `epoch`.

    `before` is where `target` stood, so that the copies can be found if we never hear the server's answer.
    """

    source: str
    epoch: int
    target: str
    before: Position
    moves: dict[str, Move]
    is_undo: bool = False


_COLUMNS = ", ".join(field.name for field in fields(Move))


def unreviewed_moves(state: sqlite3.Connection) -> set[str]:
    """Fingerprints of mail that mailguard moved and the user has not corrected. Training must not learn from them."""
    moved = {row[0] for row in state.execute("SELECT fingerprint FROM moves WHERE status != ?", (Status.RETURNED,))}
    moved.update(move.fingerprint for move in moves_under_way(state))
    return moved - {row[0] for row in state.execute("SELECT fingerprint FROM corrections")}


def begin(state: sqlite3.Connection, store: str, transfer: Transfer) -> None:
    """On disk before the store is touched."""
    state.execute("INSERT INTO transfers VALUES (?, ?)", (store, json.dumps(asdict(transfer))))
    state.commit()


def unfinished(state: sqlite3.Connection, store: str) -> Transfer | None:
    row = state.execute("SELECT intent FROM transfers WHERE store = ?", (store,)).fetchone()
    return _transfer(row[0]) if row else None


def finish(state: sqlite3.Connection, store: str) -> None:
    state.execute("DELETE FROM transfers WHERE store = ?", (store,))
    state.commit()


def last_run(state: sqlite3.Connection, store: str | None = None) -> list[tuple[float, str]]:
    """When the last run that can be undone began, with each store that it changed. Empty if there is none."""
    runs = state.execute(
        "SELECT max(run), store FROM moves WHERE status = ? GROUP BY store", (Status.MOVED,)
    ).fetchall()
    runs += [(move.run, move.store) for move in moves_under_way(state)]
    ordered = sorted({(run, address) for run, address in runs if store in (None, address)})
    return [(run, address) for run, address in ordered if run == ordered[-1][0]]


def record(state: sqlite3.Connection, move: Move, status: Status) -> None:
    values = (*astuple(move), status)
    state.execute(f"INSERT INTO moves ({_COLUMNS}, status) VALUES ({', '.join('?' * len(values))})", values)


def set_status(state: sqlite3.Connection, moves: Iterable[Move], status: Status) -> None:
    state.executemany(
        "UPDATE moves SET status = ? WHERE delivery = ? AND run = ? AND store = ? AND source = ? AND key = ?",
        ((status, move.delivery, move.run, move.store, move.source, move.key) for move in moves),
    )


def moves_of(state: sqlite3.Connection, delivery: str, store: str | None = None) -> list[Move]:
    """The moves of this message that still stand, in one store or in any."""
    rows = state.execute(
        f"SELECT {_COLUMNS} FROM moves WHERE delivery = ? AND store = coalesce(?, store) AND status != ?",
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


def count(state: sqlite3.Connection, store: str, run: float, status: Status) -> int:
    counted = state.execute(
        "SELECT count(*) FROM moves WHERE store = ? AND run = ? AND status = ?", (store, run, status)
    )
    return int(counted.fetchone()[0])


def moves_under_way(state: sqlite3.Connection) -> list[Move]:
    intents = state.execute("SELECT intent FROM transfers")
    return [move for (intent,) in intents for move in _transfer(intent).moves.values()]


def _transfer(intent: str) -> Transfer:
    stored = json.loads(intent)
    stored["before"] = Position(**stored["before"])
    stored["moves"] = {key: Move(**move) for key, move in stored["moves"].items()}
    return Transfer(**stored)
