"""Sweeping an IMAP account whenever it changes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from mailguard.actions.scope import Scope
from mailguard.actions.sweep import Sweep, Tally
from mailguard.scanner import Result
from mailguard.sources.imap.credentials import Credentials
from mailguard.sources.imap.retries import persevere
from mailguard.sources.imap.store import ImapStore

# IDLE only wakes us early, and only for the first folder. It can go deaf, so we look this often anyway.
LOOK_EVERY_SECONDS = 60.0


def watch(
    credentials: Credentials, scope: Scope, make_sweep: Callable[[Scope], Sweep], notify: Callable[[str], None]
) -> Iterator[Result | Tally]:
    """Each sweep's results and then its tally, for ever. Between sweeps the account is not locked, so undo works."""
    sweep = make_sweep(scope)

    def keep_sweeping(store: ImapStore) -> Iterator[Result | Tally]:
        nonlocal sweep
        while True:
            yield from sweep.run(store)
            yield sweep.tally
            folder, position = next(iter(sweep.positions.items()))
            sweep = make_sweep(replace(scope, rescan=False))
            store.wait(folder, position, LOOK_EVERY_SECONDS)

    return persevere(credentials, keep_sweeping, notify, forever=True)
