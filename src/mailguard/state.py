"""The SQLite file of corrections, journal and checkpoints."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mailguard import home
from mailguard.errors import StateError

FORMAT_VERSION = 1
LOCK_WAIT_SECONDS = 30

SCHEMA = """
CREATE TABLE IF NOT EXISTS corrections (
    fingerprint TEXT PRIMARY KEY,
    is_spam INTEGER NOT NULL,
    sender TEXT NOT NULL,
    sketch BLOB NOT NULL,
    content BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS correspondents (address TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS checkpoints (
    id INTEGER PRIMARY KEY,
    store TEXT NOT NULL,
    folder TEXT NOT NULL,
    is_junk INTEGER NOT NULL,
    epoch INTEGER NOT NULL,
    cursor INTEGER,
    since REAL,
    looked_at REAL,
    UNIQUE (store, folder, is_junk)
);
CREATE TABLE IF NOT EXISTS sightings (
    checkpoint INTEGER NOT NULL,
    key TEXT NOT NULL,
    delivery TEXT NOT NULL,
    PRIMARY KEY (checkpoint, key)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS sightings_by_delivery ON sightings (delivery);
CREATE TABLE IF NOT EXISTS suspects (
    checkpoint INTEGER NOT NULL,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    delivery TEXT NOT NULL,
    arrived REAL NOT NULL,
    sender TEXT NOT NULL,
    subject TEXT NOT NULL,
    judged_at REAL NOT NULL,
    PRIMARY KEY (checkpoint, key)
);
CREATE TABLE IF NOT EXISTS moves (
    id INTEGER PRIMARY KEY,
    run REAL NOT NULL,
    store TEXT NOT NULL,
    source TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    key TEXT NOT NULL,
    target TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    delivery TEXT NOT NULL,
    arrived REAL NOT NULL,
    sender TEXT NOT NULL,
    subject TEXT NOT NULL,
    status TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS moves_by_delivery ON moves (delivery);
CREATE TABLE IF NOT EXISTS transfers (store TEXT PRIMARY KEY, intent TEXT NOT NULL);
"""


@contextmanager
def open_state(*, create: bool = True) -> Iterator[sqlite3.Connection]:
    """The state file, committed on a clean exit. Without `create`, a missing file reads as an empty one."""
    path = home.state_file()
    try:
        if create:
            home.create_private(path)
        with closing(sqlite3.connect(path if path.exists() else ":memory:", timeout=LOCK_WAIT_SECONDS)) as state:
            version = state.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise StateError(f"{path} was written by a newer mailguard. Upgrade mailguard.")
            if version == 0:
                state.executescript(f"BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
            with state:
                yield state
    except sqlite3.Error as error:
        raise StateError(f"Cannot use {path}: {error}. Check its permissions, or restore it from a backup.") from error
