"""Spreading a scan over processes, each of which reads its own shards."""

import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from mailguard.errors import MailguardError
from mailguard.scanner import Result, Scanner
from mailguard.sources.mail import Shard

if TYPE_CHECKING:
    from concurrent.futures import Future

# Each worker holds the networks, and past this many the disk is the limit.
_MOST_BY_DEFAULT = 8
# Below this, starting workers takes longer than the scan.
_BYTES_WORTH_A_WORKER = 1_000_000
# Few shards are in flight, so memory stays flat when the reader of our output is slow.
_SHARDS_AHEAD = 3

_scanner: Scanner


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_BY_DEFAULT)


def scan_shards(scanner: Scanner, shards: Sequence[Shard], jobs: int) -> Iterator[tuple[Shard, Iterator[Result]]]:
    """Each shard with its results, in order."""
    jobs = min(jobs, len(shards), sum(shard.size for shard in shards) // _BYTES_WORTH_A_WORKER)
    if jobs < 2:
        yield from ((shard, scanner.scan(shard.read())) for shard in shards)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, initializer=partial(_start_worker, scanner))
    running: deque[tuple[Shard, Future[list[Result]]]] = deque()
    try:
        for number, shard in enumerate(shards, start=1):
            running.append((shard, pool.submit(_scan_shard, shard)))
            while len(running) > (jobs * _SHARDS_AHEAD if number < len(shards) else 0):
                finished, future = running.popleft()
                yield finished, iter(future.result())
    except BrokenProcessPool as error:
        raise MailguardError("A worker was killed, perhaps for lack of memory. Try again with --jobs 1.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(scanner: Scanner) -> None:
    global _scanner
    _scanner = scanner
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle


def _scan_shard(shard: Shard) -> list[Result]:
    return list(_scanner.scan(shard.read()))
