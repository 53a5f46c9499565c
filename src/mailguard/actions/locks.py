"""One run at a time on a store."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mailguard import home
from mailguard.errors import StateError, UnavailableError

WAIT_SECONDS = 5.0


@contextmanager
def exclusive(address: str) -> Iterator[None]:
    """The lock is SQLite's on an empty file: it works on every platform, and ends with its process."""
    path = home.data_folder() / f"{hashlib.sha256(ascii(address.casefold()).encode()).hexdigest()[:16]}.lock"
    home.create_private(path)
    with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise UnavailableError(
                    f"Another mailguard is at work on {address}. Run again when it is done."
                ) from error
            raise StateError(f"Cannot lock {path}: {error}. Check its permissions.") from error
        yield
