"""Judging a store's mail, and keeping of each message what a sweep needs."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from mailguard.actions.identity import delivery_of
from mailguard.errors import MailguardError
from mailguard.scanner import Result, Scanner
from mailguard.sources.mail import Mail
from mailguard.sources.store import Entry, Store, in_batches
from mailguard.workers import default_jobs

if TYPE_CHECKING:
    from concurrent.futures import Future

Batch = list[tuple[Entry, Mail]]

_scanner: Scanner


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
    if len(first) < 2:
        return (_judge_batch(scanner, batch, store.keeps_dates) for batch in read)
    return _in_workers(scanner, read, store.keeps_dates)


def _in_workers(scanner: Scanner, batches: Iterable[Batch], keeps_dates: bool) -> Iterator[list[Judged]]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    jobs = default_jobs()
    pool = ProcessPoolExecutor(jobs, initializer=partial(_start_worker, scanner))
    running: deque[Future[list[Judged]]] = deque()
    try:
        for batch in batches:
            running.append(pool.submit(_work, batch, keeps_dates))
            while running and (len(running) > 2 * jobs or running[0].done()):
                yield running.popleft().result()
        yield from (future.result() for future in running)
    except BrokenProcessPool as error:
        raise MailguardError("A worker was killed, perhaps for lack of memory. Run again to go on.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(scanner: Scanner) -> None:
    import multiprocessing

    global _scanner
    _scanner = scanner
    # Stopping is the parent's to handle. If it is killed, a worker must not live on with its connection open.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_end_after, args=(parent.join,), daemon=True).start()


def _end_after(wait: Callable[[], None]) -> None:
    wait()
    os._exit(1)


def _work(batch: Batch, keeps_dates: bool) -> list[Judged]:
    return _judge_batch(_scanner, batch, keeps_dates)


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
