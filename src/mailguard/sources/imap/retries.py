"""Carrying on through lost connections and throttling."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from mailguard.errors import UnavailableError, UnreachableError
from mailguard.sources.imap.credentials import Credentials
from mailguard.sources.imap.store import HangUps, ImapStore, open_store

T = TypeVar("T")

RETRIES = 3
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 300
# The loss of a connection that has given results and lasted this long starts the count afresh.
_HEALTHY_SECONDS = 30


def persevere(
    credentials: Credentials,
    work: Callable[[ImapStore], Iterable[T]],
    notify: Callable[[str], None],
    *,
    forever: bool = False,
) -> Iterator[T]:
    """What `work` yields. After a failure that may pass it is called again on a new connection, and must resume."""
    failures, was_connected, hang_ups = 0, False, HangUps()
    while True:
        started_at, has_worked = time.monotonic(), False
        try:
            with open_store(credentials, hang_ups) as store:
                was_connected = True
                for result in work(store):
                    has_worked = True
                    yield result
                return
        except UnavailableError as error:
            if has_worked and time.monotonic() - started_at > _HEALTHY_SECONDS:
                failures = 0
            # A server that was never reached is more often mistyped than down.
            if not forever and (failures == RETRIES or (isinstance(error, UnreachableError) and not was_connected)):
                raise
            pause = max(error.wait, min(FIRST_PAUSE_SECONDS * 2 ** min(failures, 20), LONGEST_PAUSE_SECONDS))
            notify(f"{str(error).rpartition('. ')[0]}. Trying again in {pause:.0f} s.")
            failures += 1
            time.sleep(pause)
