"""Putting back what a run moved."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Sequence

from mailguard.actions import journal
from mailguard.actions.checkpoints import Checkpoint
from mailguard.actions.hands import watch_junk
from mailguard.actions.identity import read_messages
from mailguard.actions.journal import Move, Status
from mailguard.actions.locks import exclusive
from mailguard.actions.transfers import carry, settle
from mailguard.chunks import chunks
from mailguard.errors import SourceError
from mailguard.learning import learn
from mailguard.sources.store import Store, in_batches, still_there
from mailguard.state import open_state


def undo(store: Store, run: float, confirm: Callable[[Sequence[Move]], bool]) -> None:
    """Return the mail of that run from Junk, and learn it as ham. It can be called again after any failure."""
    with exclusive(store.address), open_state() as state:
        settle(state, store)
        moves = journal.moves_in_run(state, store.address, run)
        if not moves or not confirm(moves):
            return
        routes: defaultdict[tuple[str, str], list[Move]] = defaultdict(list)
        for move in moves:
            routes[move.source, move.target].append(move)
        names = {folder.name for folder in store.folders()}
        for (source, target), group in routes.items():
            if source not in names:
                raise SourceError(f"The folder {source} is gone. Make it again, then run `mailguard undo`.")
            if target not in names:
                journal.set_status(state, group, Status.GONE)
                state.commit()
                continue
            junk = Checkpoint(state, store, target, is_junk=True)
            watch_junk(state, store, junk, min(move.arrived for move in group))
            for batch in chunks(group, store.moves_a_batch):
                carry(state, store, target, source, _learned_as_ham(state, store, junk, batch), is_undo=True)


def _learned_as_ham(state: sqlite3.Connection, store: Store, junk: Checkpoint, moves: list[Move]) -> dict[str, Move]:
    """The moves by their keys in Junk. The lesson comes first, so that no crash leaves mail back but unprotected."""
    candidates = {move: junk.keys_of(move.delivery) for move in moves}
    entries = still_there(store, junk.folder, list({key for keys in candidates.values() for key in keys}))
    found: dict[str, Move] = {}
    for move, keys in candidates.items():
        if free := [key for key in keys if key in entries and key not in found]:
            found[max(free, key=lambda key: (len(key), key))] = move  # of identical messages, ours came last
        else:
            journal.set_status(state, [move], Status.GONE)
    state.commit()
    for batch in in_batches(entries[key] for key in found):
        messages = [message for _, message in read_messages(store, junk.folder, batch) if message]
        with state:
            for message in messages:
                learn(state, message, is_spam=False)
    return found
