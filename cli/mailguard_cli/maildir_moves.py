"""`mailguard scan --move-spam`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mailguard.actions.scope import Scope, choose_folders
from mailguard.actions.sweep import Sweep
from mailguard.scanner import Result, Scanner
from mailguard.sources.maildir_store import MaildirStore
from mailguard.sources.maildir_trees import accounts_at
from mailguard_cli import moving


def move_spam_in(
    paths: Sequence[Path],
    scope: Scope,
    make_scanner: Callable[[], Scanner],
    show: Callable[[Iterable[Result]], None],
    *,
    yes: bool,
) -> None:
    sweeps = []
    for root, maildir in (account for path in paths for account in accounts_at(path)):
        store = MaildirStore(root)
        own = replace(scope, folders=(store.name_of(maildir),)) if maildir and not scope.folders else scope
        choose_folders(store, own)  # fail before any account is changed
        sweeps.append((Sweep(own, make_scanner, moving.confirmation(yes)), store))

    def results() -> Iterator[Result]:
        for sweep, store in sweeps:
            yield from sweep.run(store)

    try:
        show(moving.counted(results()))
    finally:
        for sweep, _ in sweeps:
            moving.summarise(sweep.tally, changes_only=sys.exception() is not None)
