"""Judging a store's mail, and keeping of each message what a sweep needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from mailguard.actions.identity import delivery_of
from mailguard.scanner import Result, Scanner
from mailguard.sources.mail import Mail
from mailguard.sources.store import Entry, Store, in_batches
from mailguard.workers import default_jobs, in_workers

Batch = list[tuple[Entry, Mail]]


@dataclass(frozen=True, slots=True)
class Judged:
    """`delivery` is None where the store did not hand the message over."""

    entry: Entry
    result: Result
    fingerprint: str
    delivery: str | None
    arrived: float


def judge(scanner: Scanner, store: Store, folder: str, entries: Iterable[Entry]) -> Iterator[list[Judged]]:
    """A batch at a time, in order. From the second batch on, workers score while this process goes on reading."""
    batches = in_batches(entries)
    first = list(islice(batches, 2))
    read = (list(store.read(folder, batch)) for batch in chain(first, batches))
    work = partial(_judge_batch, keeps_dates=store.keeps_dates)
    if len(first) < 2:
        return (work(scanner, batch) for batch in read)
    return in_workers(scanner, work, read, default_jobs())


def _judge_batch(scanner: Scanner, batch: Batch, keeps_dates: bool) -> list[Judged]:
    judged = []
    verdicts = scanner.read_and_judge(mail for _, mail in batch)
    for (entry, _), (mail, message, judgement) in zip(batch, verdicts, strict=True):
        arrived = entry.arrived
        if not keeps_dates and message.header("received"):
            # A first mbsync gives twenty years of mail today's date.
            arrived = max(min(arrived, message.timestamp or arrived), 0)
        delivery = None if mail.raw is None else delivery_of(message)
        judged.append(Judged(entry, Result.of(mail, message, judgement), message.fingerprint, delivery, arrived))
    return judged
