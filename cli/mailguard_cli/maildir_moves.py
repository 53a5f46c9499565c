"""`mailguard scan --move-spam`."""

import sys
import time
from collections import defaultdict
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
    accounts: defaultdict[Path, list[Path | None]] = defaultdict(list)
    for root, maildir in (account for path in paths for account in accounts_at(path)):
        accounts[root].append(maildir)
    sweeps, began = [], time.time()
    for root, maildirs in accounts.items():
        store, names = MaildirStore(root), list[str]()
        for maildir in maildirs:
            own = replace(scope, folders=(store.name_of(maildir),)) if maildir and not scope.folders else scope
            names += (folder.name for folder in choose_folders(store, own)[0])  # fails before any account is changed
        sweep = Sweep(replace(scope, folders=tuple(names)), make_scanner, moving.confirmation(yes), began)
        sweeps.append((sweep, store))

    def results() -> Iterator[Result]:
        for sweep, store in sweeps:
            yield from sweep.run(store)

    try:
        show(moving.counted(results()))
    finally:
        for sweep, _ in sweeps:
            moving.summarise(sweep.tally, changes_only=sys.exception() is not None)
