"""Apple Mail's files: a byte count, the message, then a property list."""

import re
from pathlib import Path

from mailguard.sources.mail import Mark
from mailguard.sources.marks import marks_of_bits

COUNT = re.compile(rb"(\d{1,12})[ \t]*\r?\n")
_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_FLAG_BITS = {1 << 0: Mark.SEEN, 1 << 1: Mark.DELETED, 1 << 2: Mark.ANSWERED, 1 << 4: Mark.FLAGGED}


def unwrap(data: bytes, path: Path) -> tuple[bytes, Mark, tuple[str, ...]]:
    """The message, its marks, and what is missing from it."""
    count = COUNT.match(data)
    if not count:
        return data, Mark.NONE, ()
    end = count.end() + int(count[1])
    flags = _FLAGS.search(data, end)
    return data[count.end() : end], marks_of_bits(int(flags[1]) if flags else 0, _FLAG_BITS), ()
