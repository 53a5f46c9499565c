"""Scanning on a Dask cluster whose workers see the same files under the same paths."""

import asyncio
import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from mailguard.errors import MailguardError
from mailguard.scanner import Result, Scanner
from mailguard.sources.mail import Shard
from mailguard.workers import TASKS_AHEAD, in_order, scan_shard

_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1 GB"}  # the model is sent along, once
_WAIT_FOR_SCHEDULER_SECONDS, _WAIT_FOR_WORKER_SECONDS = 10, 60


def scan_on_cluster(
    address: str, scanner: Scanner, shards: Sequence[Shard], roots: Sequence[Path]
) -> Iterator[list[Result]]:
    """The results of each shard, in order. Dask gives the shards of a worker that dies to another."""
    try:
        import dask
        import distributed
    except ImportError as error:
        raise MailguardError("--scheduler needs Dask. Install it with `pip install 'mailguard[cluster]'`.") from error
    try:
        asyncio.run(_reach(address))
        with dask.config.set(_SETTINGS), closing(distributed.Client(address, set_as_default=False)) as client:
            _check(client, roots)
            # As a task, unlike scattered data, it can be made again when the worker that held it has died.
            packed = client.submit(bytes, pickle.dumps(scanner), pure=False)
            futures = (client.submit(_scan, packed, shard, pure=False) for shard in shards)
            yield from in_order(futures, ahead=sum(client.nthreads().values()) * TASKS_AHEAD)
    except distributed.KilledWorker as error:
        raise MailguardError("One shard ended several workers, perhaps for lack of memory. Give them more.") from error
    except distributed.exceptions.WorkerStartTimeoutError as error:
        raise MailguardError(f"The scheduler at {address} has no workers. Start some with `dask worker`.") from error
    except ImportError as error:
        raise MailguardError(f"A worker failed ({error}). Install this version of mailguard on each.") from error
    except (OSError, ValueError, distributed.client.FutureCancelledError) as error:
        raise MailguardError(f"Cannot use the scheduler at {address} ({error}). Check that it runs.") from error


async def _reach(address: str) -> None:
    """A Client that fails to connect hangs for a minute, and prints tracebacks when it is collected."""
    import distributed

    security = distributed.Security().get_connection_args("client")
    connection = await distributed.comm.connect(address, _WAIT_FOR_SCHEDULER_SECONDS, **security)
    await connection.close()


def _check(client: Any, roots: Sequence[Path]) -> None:
    """A worker without the shared storage would report every message as deleted."""
    client.wait_for_workers(1, _WAIT_FOR_WORKER_SECONDS)
    for worker, missing in client.run(_unreadable, roots).items():
        if missing:
            raise MailguardError(f"The worker at {worker} cannot read {missing[0]}. Mount it there under that path.")


def _unreadable(roots: Sequence[Path]) -> list[Path]:
    return [root for root in roots if not os.access(root, os.R_OK)]


def _scan(packed: bytes, shard: Shard) -> list[Result]:
    return scan_shard(_unpacked(packed), shard)


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Scanner:
    """A worker opens the networks once, not for each shard."""
    scanner: Scanner = pickle.loads(packed)
    return scanner
