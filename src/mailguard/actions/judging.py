"""Judging a store's mail, and keeping of each message what a sweep needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mailguard.actions.identity import delivery_of
from mailguard.scanner import Result, Scanner
from mailguard.sources.mail import Mail
from mailguard.sources.store import Entry, Store, in_batches


@dataclass(frozen=True, slots=True)
class Judged:
    """`delivery` is None where the store did not hand the message over."""

    entry: Entry
    result: Result
    fingerprint: str
    delivery: str | None
    arrived: float


def judge(scanner: Scanner, store: Store, folder: str, entries: Iterable[Entry]) -> Iterator[list[Judged]]:
    for batch in in_batches(entries):
        yield _judge_batch(scanner, list(store.read(folder, batch)), store.keeps_dates)


def _judge_batch(scanner: Scanner, batch: list[tuple[Entry, Mail]], keeps_dates: bool) -> list[Judged]:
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
