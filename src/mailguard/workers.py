"""Spreading work over processes, each of which holds a copy of the scanner."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from mailguard.errors import MailguardError
from mailguard.scanner import Result, Scanner
from mailguard.sources.mail import Shard

if TYPE_CHECKING:
    from concurrent.futures import Future

Task = TypeVar("Task")
Answer = TypeVar("Answer")

# Each worker holds the networks, and past this many the disk is the limit.
_MOST_BY_DEFAULT = 8
# Below this, starting workers takes longer than the scan.
_BYTES_WORTH_A_WORKER = 1_000_000
# Few tasks are in flight, so memory stays flat when the reader of our output is slow.
TASKS_AHEAD = 3

_scanner: Scanner


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_BY_DEFAULT)


def scan_shard(scanner: Scanner, shard: Shard) -> list[Result]:
    return list(scanner.scan(shard.read()))


def scan_shards(scanner: Scanner, shards: Sequence[Shard], jobs: int) -> Iterator[Iterable[Result]]:
    """The results of each shard, in order. Workers read their shards themselves."""
    jobs = min(jobs, len(shards), sum(shard.size for shard in shards) // _BYTES_WORTH_A_WORKER)
    if jobs < 2:
        return (scanner.scan(shard.read()) for shard in shards)
    return in_workers(scanner, scan_shard, shards, jobs)


def in_workers(
    scanner: Scanner, work: Callable[[Scanner, Task], Answer], tasks: Iterable[Task], jobs: int
) -> Iterator[Answer]:
    """`work(scanner, task)` for each task, in order."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, initializer=partial(_start_worker, scanner))
    try:
        yield from in_order((pool.submit(_with_scanner, work, task) for task in tasks), ahead=jobs * TASKS_AHEAD)
    except BrokenProcessPool as error:
        raise MailguardError("A worker was killed, perhaps for lack of memory. Free some, and run again.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def in_order(futures: Iterable["Future[Answer]"], *, ahead: int) -> Iterator[Answer]:
    """Their results, with no more than `ahead` taken from `futures` and not yet finished."""
    running: deque[Future[Answer]] = deque()
    for future in futures:
        running.append(future)
        while running and (len(running) > ahead or running[0].done()):
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _start_worker(scanner: Scanner) -> None:
    import multiprocessing

    global _scanner
    _scanner = scanner
    # Stopping is the parent's to handle. If it is killed, a worker must not live on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_end_after, args=(parent.join,), daemon=True).start()


def _end_after(wait: Callable[[], None]) -> None:
    wait()
    os._exit(1)


def _with_scanner(work: Callable[[Scanner, Task], Answer], task: Task) -> Answer:
    return work(_scanner, task)
