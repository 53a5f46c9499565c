"""Serving spamd's clients, with a thread for each connection so that a slow one holds up nobody."""

import shutil
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from io import BufferedReader
from tempfile import SpooledTemporaryFile
from typing import IO, NoReturn

from mailguard.delivery import answers
from mailguard.delivery.isolation import describe
from mailguard.delivery.live_scanner import LiveScanner
from mailguard.delivery.protocol import (
    CHUNK_BYTES,
    PONG,
    Request,
    RequestError,
    Status,
    Verb,
    read_message,
    read_request,
    status_line,
)

# spamd waits as long for a silent client.
IDLE_SECONDS = 30.0
# Further clients wait in the system's queue. Half of the usual limit on open files.
MAX_CONNECTIONS = 500
# A larger message waits in a nameless temporary file, so that memory does not grow with the number of clients.
LARGE_BYTES = 500_000
_SMALL_AT_ONCE = 4
_PAUSE_SECONDS = 0.1


class Server:
    def __init__(self, scanner: LiveScanner, warn: Callable[[str], None]) -> None:
        self._scanner, self._warn = scanner, warn
        self._connections = threading.Semaphore(MAX_CONNECTIONS)
        # Separate queues: everyday mail never waits for a huge message, nor for a lesson behind a locked state file.
        # Lasting threads do the work, because the C library keeps freed memory apart for each thread.
        self._small, self._large, self._lessons = map(ThreadPoolExecutor, (_SMALL_AT_ONCE, 1, 1))

    def serve(self, listener: socket.socket) -> NoReturn:
        try:
            while True:
                self._accept(listener)
        finally:
            for queue in (self._small, self._large, self._lessons):
                queue.shutdown(wait=False, cancel_futures=True)

    def _accept(self, listener: socket.socket) -> None:
        self._connections.acquire()
        try:
            threading.Thread(target=self._attend, args=(listener.accept()[0],), daemon=True).start()
        except (OSError, RuntimeError) as error:  # out of files or threads, until some clients have left
            self._connections.release()
            self._warn(f"Cannot take a connection: {error}. Raise the limits of this process.")
            time.sleep(_PAUSE_SECONDS)

    def _attend(self, connection: socket.socket) -> None:
        # A client that has left or fallen silent is owed nothing; one that gets no reply passes its mail on as it is.
        try:
            with connection, suppress(OSError, CancelledError):
                connection.settimeout(IDLE_SECONDS)
                with connection.makefile("rb") as incoming:
                    if incoming.peek(1):
                        self._converse(connection, incoming)
        finally:
            self._connections.release()

    def _converse(self, connection: socket.socket, incoming: BufferedReader) -> None:
        with SpooledTemporaryFile(LARGE_BYTES) as spool:
            try:
                self._answer(incoming, spool)
            except (TimeoutError, ConnectionError, CancelledError):
                raise
            except RequestError as error:
                self._warn(f"Refused a request: {error}. Check the client.")
                connection.sendall(status_line(error.status))
            except Exception as error:
                self._warn(f"A request failed. {describe(error)}")
                connection.sendall(status_line(Status.EX_TEMPFAIL))
            else:
                spool.seek(0)
                with connection.makefile("wb") as outgoing:
                    shutil.copyfileobj(spool, outgoing)
        # Closing on unread input would reset the connection, and the client could lose the reply.
        connection.shutdown(socket.SHUT_WR)
        while incoming.read1(CHUNK_BYTES):
            pass

    def _answer(self, incoming: BufferedReader, spool: IO[bytes]) -> None:
        """Read a request, and leave the reply in `spool`."""
        request = read_request(incoming)
        if request.verb in (Verb.PING, Verb.SKIP):
            spool.write(PONG if request.verb is Verb.PING else b"")
            return
        for piece in read_message(incoming, request):
            spool.write(piece)
        by_size = self._large if spool.tell() > LARGE_BYTES else self._small
        (self._lessons if request.verb is Verb.TELL else by_size).submit(self._work, request, spool).result()

    def _work(self, request: Request, spool: IO[bytes]) -> None:
        spool.seek(0)
        raw = spool.read()
        spool.seek(0)
        spool.truncate()
        if request.verb is Verb.TELL:
            spool.write(answers.tell(request, raw))
        else:
            for piece in answers.judge(request, raw, self._scanner.current()):
                spool.write(piece)
        spool.flush()
