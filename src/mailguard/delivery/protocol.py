"""The spamd protocol on the wire, version 1.5: one request and one reply a connection."""

import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from io import BufferedIOBase

from mailguard.errors import MailguardError
from mailguard.limits import MAX_MESSAGE_BYTES, TOO_LARGE

CHUNK_BYTES = 65_536
_MAX_LINE_BYTES = 4096
_MAX_HEADERS = 100
_REQUEST_LINE = re.compile(r"([A-Z_]+) SPAMC/(1\.[0-9]{1,3})")


class Verb(StrEnum):
    CHECK = "CHECK"
    SYMBOLS = "SYMBOLS"
    REPORT = "REPORT"
    REPORT_IFSPAM = "REPORT_IFSPAM"
    PROCESS = "PROCESS"
    HEADERS = "HEADERS"
    TELL = "TELL"
    PING = "PING"
    SKIP = "SKIP"


class Status(IntEnum):
    """From sysexits.h."""

    EX_OK = 0
    EX_DATAERR = 65
    EX_TEMPFAIL = 75
    EX_PROTOCOL = 76


class RequestError(MailguardError):
    """A request that cannot be served as it is."""

    def __init__(self, message: str, status: Status = Status.EX_PROTOCOL) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Request:
    """What comes before the message. Header names and values are in lower case."""

    verb: Verb
    version: tuple[int, ...]
    headers: Mapping[str, str] = field(default_factory=dict)


PONG = b"SPAMD/1.5 0 PONG\r\n"


def read_request(stream: BufferedIOBase) -> Request:
    line = _REQUEST_LINE.fullmatch(_line(stream))
    if not line or line[1] not in Verb.__members__:
        raise RequestError("it does not start with a spamd command")
    verb, version = Verb(line[1]), tuple(map(int, line[2].split(".")))
    headers: dict[str, str] = {}
    if verb in (Verb.PING, Verb.SKIP):  # spamd answers these without waiting for the empty line
        return Request(verb, version)
    for _ in range(_MAX_HEADERS):
        if not (header := _line(stream).lower()):
            return Request(verb, version, headers)
        name, colon, value = header.partition(":")
        if not colon:
            raise RequestError("a header has no colon")
        headers[name.strip()] = value.strip()
    raise RequestError("it has too many headers")


def read_message(stream: BufferedIOBase, request: Request) -> Iterator[bytes]:
    """The message in small pieces, unpacked. Raises unless all of it arrives."""
    pieces = _sent(stream, request.headers.get("content-length"))
    if compression := request.headers.get("compress"):
        if compression != "zlib":
            raise RequestError("its compression is not zlib")
        pieces = _unpacked(pieces)
    size = 0
    for piece in pieces:
        size += len(piece)
        _check_size(size)
        yield piece


def status_line(status: Status) -> bytes:
    """The whole reply to a failed request: spamc ignores the number, and takes an empty line after it for success."""
    return f"SPAMD/1.1 {status.value} {status.name}\r\n".encode()


def reply_head(headers: Mapping[str, str]) -> bytes:
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return status_line(Status.EX_OK) + f"{lines}\r\n".encode()


def _line(stream: BufferedIOBase) -> str:
    line = stream.readline(_MAX_LINE_BYTES)
    if not line.endswith(b"\n"):
        raise RequestError("a line is too long or cut short")
    return line.decode("latin-1").rstrip("\r\n")


def _sent(stream: BufferedIOBase, length: str | None) -> Iterator[bytes]:
    if length is None:
        yield from iter(lambda: stream.read(CHUNK_BYTES), b"")
        return
    if not re.fullmatch("[0-9]{1,18}", length):
        raise RequestError("its Content-length is not a number")
    missing = int(length)
    _check_size(missing)
    while missing:
        if not (piece := stream.read(min(missing, CHUNK_BYTES))):
            raise RequestError("the message is shorter than its Content-length")
        missing -= len(piece)
        yield piece


def _unpacked(pieces: Iterator[bytes]) -> Iterator[bytes]:
    unpacker = zlib.decompressobj()
    try:
        for piece in pieces:
            yield unpacker.decompress(piece, CHUNK_BYTES)
            while not unpacker.eof and (more := unpacker.decompress(unpacker.unconsumed_tail, CHUNK_BYTES)):
                yield more
            if unpacker.unused_data:
                raise RequestError("something follows the compressed message")
    except zlib.error as error:
        raise RequestError("the compressed message is broken") from error
    if not unpacker.eof:
        raise RequestError("the compressed message is cut short")


def _check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise RequestError(TOO_LARGE, Status.EX_DATAERR)
