"""Carrying a batch from one folder to another so that no crash can lose or double a message.

The intent is journalled, the store is asked, and then the outcome is read from the two folders and not from the
store's answer. A run that was cut off is finished by the same reading.
"""

import signal
import sqlite3
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager

from mailguard.actions import journal
from mailguard.actions.checkpoints import Checkpoint
from mailguard.actions.identity import delivery_of, read_messages
from mailguard.actions.journal import Move, Status, Transfer
from mailguard.errors import RefusedError, UnavailableError
from mailguard.sources.mail import Mark
from mailguard.sources.store import Entry, Store, still_there

# The user has shown that they want this mail.
PROTECTED = Mark.FLAGGED | Mark.ANSWERED | Mark.NOT_JUNK


def carry(
    state: sqlite3.Connection, store: Store, source: str, target: str, moves: dict[str, Move], *, is_undo: bool = False
) -> None:
    """Move mail, given by its keys in `source`. What came of each message is in the journal afterwards."""
    while moves:
        transfer = Transfer(source, store.position(source).epoch, target, store.position(target), moves, is_undo)
        refusal = None
        with _signals_held():
            journal.begin(state, store.address, transfer)
            try:
                originals = _originals(store, transfer)
                store.revive(target, list(store.look_up(target, list(originals.values()))))
                revived = still_there(store, target, list(originals.values()))
                store.send(source, [key for key in moves if originals.get(key) not in revived], target)
            except RefusedError as error:
                refusal = error
            left = settle(state, store)
        if left and not refusal:
            with state:  # or each run would make another copy
                checkpoint = Checkpoint(state, store, source, is_junk=is_undo)
                for key in left:
                    checkpoint.acquit(key)
            raise RefusedError(
                f"Mail sent to {target} did not turn up there, and stays in {source}. Check both folders."
            )
        # One message that has vanished makes some servers refuse the whole batch.
        if refusal and len(left) == len(moves):
            raise refusal
        moves = left


def settle(state: sqlite3.Connection, store: Store) -> dict[str, Move]:
    """Finish the transfer that the journal holds, if any. Gives the moves that are still to be made."""
    if (transfer := journal.unfinished(state, store.address)) is None:
        return {}
    names = {folder.name for folder in store.folders()}
    source = target = None
    if transfer.source in names:
        source = Checkpoint(state, store, transfer.source, is_junk=transfer.is_undo)
    if transfer.target in names:
        target = Checkpoint(state, store, transfer.target, is_junk=not transfer.is_undo)
    # Once a folder is renumbered the keys may name other mail, so nothing is removed by them.
    keys_hold = source is not None and source.position.epoch == transfer.epoch
    present = store.look_up(transfer.source, list(transfer.moves)) if keys_hold else {}
    copies, is_complete = _copies(store, transfer, target, present) if target else ({}, True)
    wanted = Mark.NONE if transfer.is_undo else PROTECTED
    movable = {key for key, entry in present.items() if not entry.marks & wanted}
    store.remove(transfer.source, [key for key in copies if key in movable])
    # Where the user has marked an original since it was copied, it is the copy that goes.
    kept = [key for key, entry in present.items() if key not in movable and Mark.DELETED not in entry.marks]
    store.remove(transfer.target, [copies.pop(key) for key in kept if key in copies])

    for key, move in transfer.moves.items():
        if target and key in copies:
            target.note(copies[key], move.delivery)
        elif key in present or not keys_hold:
            continue
        if source and keys_hold:
            source.forget(key)
        has_arrived = key in copies or not is_complete
        if transfer.is_undo:
            journal.set_status(state, [move], Status.RETURNED if has_arrived else Status.GONE)
        else:
            journal.record(state, move, Status.MOVED if has_arrived else Status.GONE)
    journal.finish(state, store.address)
    return {key: move for key, move in transfer.moves.items() if key in movable and key not in copies}


def _originals(store: Store, transfer: Transfer) -> dict[str, str]:
    """For an undo where originals were only flagged as deleted: their keys, by those of their copies in Junk."""
    if not (transfer.is_undo and store.leaves_originals):
        return {}
    epoch = store.position(transfer.target).epoch
    return {key: move.key for key, move in transfer.moves.items() if move.epoch == epoch}


def _copies(
    store: Store, transfer: Transfer, target: Checkpoint, present: dict[str, Entry]
) -> tuple[dict[str, str], bool]:
    """The key in the target of each message that has reached it, by its key in the source; and if all was read."""
    originals = _originals(store, transfer)
    revived = still_there(store, target.folder, list(originals.values()))
    copies = {key: original for key, original in originals.items() if original in revived}
    if target.position.epoch == transfer.before.epoch:
        entries = store.entries(target.folder, after=transfer.before.cursor)
    else:
        entries = store.entries(target.folder, since=min(move.arrived for move in transfer.moves.values()))
    new = (entry for entry in entries if Mark.DELETED not in entry.marks and not target.has_seen(entry.key))
    # Of two identical messages, one copy belongs to the one that has left.
    awaited: defaultdict[str, deque[str]] = defaultdict(deque)
    for key in sorted((key for key in transfer.moves if key not in copies), key=lambda key: key in present):
        awaited[transfer.moves[key].delivery].append(key)
    unread_sizes = set()
    for entry, message in read_messages(store, target.folder, new):
        if message is None:
            unread_sizes.add(entry.size)
        elif keys := awaited[delivery_of(message)]:
            copies[keys.popleft()] = entry.key
    if any(entry.size in unread_sizes for key, entry in present.items() if key not in copies):
        raise UnavailableError(f"A copy in {target.folder} cannot be read, so its original stays. Run again.")
    return copies, not unread_sizes


@contextmanager
def _signals_held() -> Iterator[None]:
    """Ctrl-C and SIGTERM take effect after the batch, so that stopping leaves no message in two folders."""
    held: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda caught, _: held.append(caught)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
