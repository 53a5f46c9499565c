"""`mailguard filter`.

Whatever goes wrong, the message must come out again. So this module imports only the standard library and modules
that do the same, reads its options without Typer, and leaves the scoring to a child process.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from mailguard.delivery.isolation import describe, isolated
from mailguard.delivery.splice import splice
from mailguard.errors import MailguardError
from mailguard.limits import MAX_MESSAGE_BYTES, TOO_LARGE
from mailguard_cli.log import warn

# maildrop gives up on a delivery after 300 seconds, procmail after 960.
TIME_LIMIT_SECONDS = 120
EX_USAGE, EX_TEMPFAIL = 64, 75
_TEMPFAIL = "--tempfail"
_STDIN, _STDOUT = 0, 1
_CHUNK_BYTES = 65_536


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MailguardError(f"Bad option ({message}). See `mailguard filter --help`.")


def command() -> None:
    """Add spam headers to the message on standard input, for procmail, maildrop, fdm and Sieve."""
    sys.exit(run(()))


def run(arguments: Sequence[str]) -> int:
    """The exit status."""
    if "--help" in arguments:
        _parser().print_help()
        return 0
    if os.isatty(_STDIN):
        warn("There is no message on standard input. Try `mailguard filter < FILE`, or --help.")
        return EX_USAGE
    try:
        failure = _copy(arguments)
    except (OSError, MemoryError) as error:
        # Only a failing status makes the delivery agent fall back on its own copy.
        warn(f"Cannot pass the message on ({str(error) or 'no memory'}). Deliver it again.")
        return EX_TEMPFAIL
    if failure:
        warn(f"{failure} The message was passed on unchanged.")
    return EX_TEMPFAIL if failure and _TEMPFAIL in arguments else 0


def _copy(arguments: Sequence[str]) -> str:
    """Standard input to standard output, tagged if possible. Returns why it was not."""
    # Unlike a buffered read, this raises where a non-blocking pipe runs dry, rather than cutting the message short.
    incoming = iter(partial(os.read, _STDIN, _CHUNK_BYTES), b"")
    pieces, size, failure = [], 0, ""
    while size <= MAX_MESSAGE_BYTES and (piece := next(incoming, b"")):
        pieces.append(piece)
        size += len(piece)
    if size > MAX_MESSAGE_BYTES:
        warn(f"Passed on unchanged: {TOO_LARGE}.")  # no failure: trying again later would not help
    else:
        try:
            pieces = [b"".join(pieces)]
            pieces = [splice(pieces[0], isolated(partial(_fields, pieces[0], arguments), seconds=TIME_LIMIT_SECONDS))]
        except Exception as error:
            failure = describe(error)
    with os.fdopen(_STDOUT, "wb", closefd=False) as outgoing:
        outgoing.writelines(pieces)
        outgoing.writelines(incoming)
    return failure


def _fields(raw: bytes, arguments: Sequence[str]) -> dict[str, str]:
    options = _parser().parse_args(arguments)
    from mailguard.delivery.rating import Rating
    from mailguard.scanner import Scanner

    return Rating.of(raw, Scanner.for_user(options.model, method=options.method)).fields()


def _parser() -> _Parser:
    parser = _Parser("mailguard filter", description=command.__doc__, add_help=False, allow_abbrev=False)
    parser.epilog = "It exits 0 whatever the verdict. On any failure the message comes out unchanged."
    parser.add_argument("--model", metavar="DIR", type=Path, help="use this model instead of the active one")
    parser.add_argument("--method", metavar="NAME", help="judge by this method instead of the model's default")
    parser.add_argument(_TEMPFAIL, action="store_true", help="exit 75 on a failure, so that delivery is tried again")
    return parser
