"""One run over a store: learn from the user's moves, judge what is new, and move the spam."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from mailguard.actions import hands, journal
from mailguard.actions.checkpoints import Checkpoint, Suspect
from mailguard.actions.judging import Judged, judge
from mailguard.actions.locks import exclusive
from mailguard.actions.scope import Scope, choose_folders, first_run_since
from mailguard.actions.transfers import PROTECTED, carry, settle
from mailguard.chunks import chunks
from mailguard.fusion import Verdict
from mailguard.scanner import Result, Scanner
from mailguard.sources.mail import Role
from mailguard.sources.store import Entry, Folder, Position, Store, in_batches, still_there
from mailguard.state import open_state

# More than this at once is likelier a bad model or a wrong folder than a flood of spam.
MOVES_WITHOUT_ASKING = 200

Confirm = Callable[[int, Iterable[Suspect]], bool]
"""Asked with the number of messages and the messages. False moves nothing."""


@dataclass
class Tally:
    """`waiting` is spam that --move-spam would move, `too_old` what it would need --since or --all for.

    `reach` is how far back the run went in each folder, and `is_first` whether any of them had not been seen before.
    """

    reach: dict[str, float] = field(default_factory=dict)
    is_first: bool = False
    junk: str = ""
    learned_spam: int = 0
    learned_ham: int = 0
    protected: int = 0
    waiting: int = 0
    too_old: int = 0
    moved: int = 0
    leaves_originals: bool = False


class Sweep:
    """To `undo`, sweeps that `began` together are one run. So is a `run` called again after a failure."""

    def __init__(
        self, scope: Scope, make_scanner: Callable[[], Scanner], confirm: Confirm, began: float | None = None
    ) -> None:
        self.scope = scope
        self.tally = Tally()
        self.positions: dict[str, Position] = {}
        self._make_scanner, self._confirm = make_scanner, confirm
        self._began = self._taught_at = began or time.time()
        self._scanner: Scanner | None = None
        self._must_reset = scope.rescan
        self._approved = MOVES_WITHOUT_ASKING

    def run(self, store: Store) -> Iterator[Result]:
        """Yields what it judges, and moves once that is exhausted."""
        sources, junk = choose_folders(store, self.scope)
        with exclusive(store.address), open_state() as state:
            if self.scope.move:
                settle(state, store)
            checkpoints = [Checkpoint(state, store, folder.name) for folder in sources]
            self.positions = {checkpoint.folder: checkpoint.position for checkpoint in checkpoints}
            since = {checkpoint: self._since(checkpoint) for checkpoint in checkpoints}
            self.tally.reach = {checkpoint.folder: earliest for checkpoint, earliest in since.items()}
            self.tally.is_first |= any(checkpoint.since is None for checkpoint in checkpoints)
            # Until a transfer is settled, its copies would look like the user's doing.
            if junk and not journal.unfinished(state, store.address):
                self.tally.junk = junk.name
                in_junk = Checkpoint(state, store, junk.name, is_junk=True)
                self._learned(spam=hands.watch_junk(state, store, in_junk, min(since.values())))
            with state:
                for checkpoint in checkpoints if self._must_reset else ():
                    checkpoint.reset()
            self._must_reset = False
            for folder, checkpoint in zip(sources, checkpoints, strict=True):
                yield from self._judge_new(state, store, folder, checkpoint, since[checkpoint])
            for checkpoint in checkpoints:
                yield from self._review(state, store, checkpoint, since[checkpoint])
            self._count_suspects(since)
            if junk and self.scope.move:
                self._move(state, store, since, junk.name)

    def _since(self, checkpoint: Checkpoint) -> float:
        return next(since for since in (self.scope.since, checkpoint.since, first_run_since()) if since is not None)

    def _learned(self, *, spam: int = 0, ham: int = 0) -> None:
        self.tally.learned_spam += spam
        self.tally.learned_ham += ham
        if spam or ham:
            self._scanner, self._taught_at = None, self._taught_at + 1e-3

    def _judge(self, store: Store, folder: str, entries: Iterable[Entry]) -> Iterator[list[Judged]]:
        """A run with nothing to judge loads no model."""
        rest = iter(entries)
        if first := next(rest, None):
            self._scanner = self._scanner or self._make_scanner()
            yield from judge(self._scanner, store, folder, chain([first], rest))

    def _judge_new(
        self, state: sqlite3.Connection, store: Store, folder: Folder, checkpoint: Checkpoint, since: float
    ) -> Iterator[Result]:
        returned: list[Entry] = []
        unsettled = {move.delivery for move in journal.moves_under_way(state) if move.store == store.address}
        for batch in self._judge(store, folder.name, checkpoint.unseen(since)):
            fresh = []
            for judged in batch:
                if (delivery := judged.delivery) and (
                    delivery in unsettled or hands.was_in_junk(state, store, delivery)
                ):
                    returned.append(judged.entry)
                else:
                    fresh.append(judged)
            yield from self._note(state, checkpoint, fresh)
        if folder.role not in (Role.JUNK, Role.TRASH, Role.DRAFTS):
            for entries in in_batches(returned):
                self._learned(ham=hands.welcome_back(state, store, folder.name, entries))
        for batch in self._judge(store, folder.name, returned):
            yield from self._note(state, checkpoint, batch, may_move=False)
        checkpoint.advance(since)

    def _note(
        self, state: sqlite3.Connection, checkpoint: Checkpoint, batch: list[Judged], *, may_move: bool = True
    ) -> list[Result]:
        with state:
            for judged in batch:
                entry, result = judged.entry, judged.result
                if judged.delivery is None:
                    checkpoint.note_unread(entry)
                    continue
                checkpoint.note(entry.key, judged.delivery)
                is_spam = result.judgement.verdict is Verdict.SPAM
                if is_spam and may_move and not entry.marks & PROTECTED:
                    known = (entry.key, judged.fingerprint, judged.delivery, judged.arrived)
                    checkpoint.suspect(
                        Suspect(*known, _storable(result.sender), _storable(result.subject), self._taught_at)
                    )
                else:
                    checkpoint.acquit(entry.key)
                    self.tally.protected += is_spam
        return [judged.result for judged in batch]

    def _review(
        self, state: sqlite3.Connection, store: Store, checkpoint: Checkpoint, since: float
    ) -> Iterator[Result]:
        """Go over spam from earlier runs. Before it is moved it is judged again, by today's model and corrections."""
        stale = (s for s in checkpoint.suspects() if s.judged_at != self._taught_at and s.arrived >= since)
        for suspects in chunks(stale, store.moves_a_batch):
            entries = self._movable(state, store, checkpoint, suspects)
            reported = {suspect.key for suspect in suspects if suspect.judged_at >= self._began}
            for batch in self._judge(store, checkpoint.folder, entries.values() if self.scope.move else ()):
                self._note(state, checkpoint, batch)
                yield from (judged.result for judged in batch if judged.entry.key not in reported)

    def _movable(
        self, state: sqlite3.Connection, store: Store, checkpoint: Checkpoint, suspects: list[Suspect]
    ) -> dict[str, Entry]:
        """Drop suspects that the user has removed, marked or called legitimate since they were judged."""
        entries = still_there(store, checkpoint.folder, [suspect.key for suspect in suspects])
        with state:
            for suspect in suspects:
                cleared = state.execute(
                    "SELECT 1 FROM corrections WHERE fingerprint = ? AND NOT is_spam", (suspect.fingerprint,)
                )
                if cleared.fetchall() or suspect.key not in entries or entries[suspect.key].marks & PROTECTED:
                    checkpoint.acquit(suspect.key)
                    self.tally.protected += entries.pop(suspect.key, None) is not None
        return entries

    def _count_suspects(self, since: dict[Checkpoint, float]) -> None:
        self.tally.waiting = self.tally.too_old = 0
        for checkpoint, earliest in since.items():
            for suspect in checkpoint.suspects():
                self.tally.waiting += suspect.arrived >= earliest
                self.tally.too_old += suspect.arrived < earliest

    def _move(self, state: sqlite3.Connection, store: Store, since: dict[Checkpoint, float], junk: str) -> None:
        def planned(checkpoint: Checkpoint) -> Iterator[Suspect]:
            return (
                s for s in checkpoint.suspects() if s.judged_at == self._taught_at and s.arrived >= since[checkpoint]
            )

        if self.tally.waiting > self._approved:
            if not self._confirm(self.tally.waiting, chain.from_iterable(map(planned, since))):
                return
            self._approved = self.tally.waiting
        self.tally.leaves_originals = store.leaves_originals
        try:
            for checkpoint in since:
                origin = (self._began, store.address, checkpoint.folder, checkpoint.position.epoch)
                for suspects in chunks(planned(checkpoint), store.moves_a_batch):
                    entries = self._movable(state, store, checkpoint, suspects)
                    moves = {
                        s.key: journal.Move(
                            *origin, s.key, junk, s.fingerprint, s.delivery, s.arrived, s.sender, s.subject
                        )
                        for s in suspects
                        if s.key in entries
                    }
                    carry(state, store, checkpoint.folder, junk, moves)
        finally:
            self.tally.moved = journal.count(state, store.address, self._began, journal.Status.MOVED)
            self._count_suspects(since)


def _storable(text: str) -> str:
    """Enough to know the message by in a list. SQLite takes no lone surrogates."""
    return text[:200].encode(errors="replace").decode()
