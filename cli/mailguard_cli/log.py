"""Warnings of the commands that run unattended."""

import os
import sys
from contextlib import suppress

from mailguard_cli.terminal import plain


def warn(line: str) -> None:
    """Never raises and leaves nothing in a buffer: a closed or full log must not change what happens to the mail."""
    # Started without standard error, the process may have given that number to another file.
    if sys.stderr:
        with suppress(OSError):
            os.write(sys.stderr.fileno(), f"mailguard: {plain(line)}\n".encode())
