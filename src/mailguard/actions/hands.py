"""Learning from the user's hands: mail dragged into Junk, and mail dragged out of it.

A drag is a message that turns up in one place and has left the other. Mail that the provider files in Junk, mail
that mailguard puts there, and mail that only leaves Junk teach nothing.
"""

import math
import sqlite3
from collections.abc import Sequence

from mailguard.actions import journal
from mailguard.actions.checkpoints import Checkpoint, forget_sightings, lingering, sightings_of
from mailguard.actions.identity import delivery_of, read_messages
from mailguard.learning import learn
from mailguard.message import Message
from mailguard.sources.mail import Mark
from mailguard.sources.store import Entry, Store, in_batches

# Room for a server's clock to differ from ours, and for mail held in quarantine overnight.
_CLOCK_MARGIN_SECONDS = 86_400


def watch_junk(state: sqlite3.Connection, store: Store, junk: Checkpoint, since: float) -> int:
    """Note what is new in Junk. Gives the number of messages learned as spam."""
    # Mail delivered before our last look, yet new here, must have come from another folder.
    last_look = junk.looked_at if store.keeps_dates and junk.covers(since) else None
    dragged_before = -math.inf if last_look is None else last_look - _CLOCK_MARGIN_SECONDS
    learned = 0
    for batch in in_batches(junk.unseen(since)):
        arrivals = []
        for entry, message in read_messages(store, junk.folder, batch):
            if message is None:
                junk.note_unread(entry)
                state.commit()
            else:
                arrivals.append((entry, message, delivery_of(message)))
        earlier = {delivery: sightings_of(state, store, delivery, in_junk=False) for _, _, delivery in arrivals}
        not_left = lingering(store, (sighting for group in earlier.values() for sighting in group))
        for entry, message, delivery in arrivals:
            junk.note(entry.key, delivery)
            if own := journal.moves_of(state, delivery):  # perhaps in a Maildir that is synced with this store
                journal.set_status(state, (move for move in own if move.store == store.address), journal.Status.MOVED)
            elif not_left.isdisjoint(earlier[delivery]) and (earlier[delivery] or entry.arrived < dragged_before):
                forget_sightings(state, earlier[delivery])
                if message.scorable and Mark.NOT_JUNK not in entry.marks:
                    learned += learn(state, message, is_spam=True)
        state.commit()
    junk.advance(since)
    return learned


def was_in_junk(state: sqlite3.Connection, store: Store, delivery: str) -> bool:
    return bool(sightings_of(state, store, delivery, in_junk=True) or journal.moves_of(state, delivery, store.address))


def welcome_back(state: sqlite3.Connection, store: Store, folder: str, entries: Sequence[Entry]) -> int:
    """For mail that `was_in_junk` and is now in `folder`. Gives the number of messages learned as ham."""
    returns: list[tuple[Message, str]] = [
        (message, delivery_of(message)) for _, message in read_messages(store, folder, entries) if message
    ]
    earlier = {delivery: sightings_of(state, store, delivery, in_junk=True) for _, delivery in returns}
    not_left = lingering(store, (sighting for group in earlier.values() for sighting in group))
    learned = 0
    for message, delivery in returns:
        if not_left.isdisjoint(earlier[delivery]):
            forget_sightings(state, earlier[delivery])
            journal.set_status(state, journal.moves_of(state, delivery, store.address), journal.Status.RETURNED)
            learned += learn(state, message, is_spam=False)
    state.commit()
    return learned
