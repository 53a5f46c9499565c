"""Handing a message's pictures and PDFs to a process that reads them.

That process holds the OCR networks, and is the one that dies of a file made to hang or crash a decoder.
"""

import json
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace

from mailguard.html_text import Link
from mailguard.limits import MAX_READING_SECONDS
from mailguard.message import Message

# Of each kind, the largest: the others are logos and signatures.
FILES_READ = 3
# Left to itself, glibc keeps the networks' freed buffers, and the process grows by a third and more.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "4000000", "MALLOC_TRIM_THRESHOLD_": "30000000"}

_idle: list[subprocess.Popen[bytes]] = []
os.register_at_fork(after_in_child=_idle.clear)


@dataclass
class Reading:
    text: str = ""
    links: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def added_to(self, message: Message) -> Message:
        links = [*(Link(url, "") for url in self.links), *message.links]
        return replace(message, text=f"{message.text}\n{self.text}".strip(), links=links)


def read(message: Message) -> Reading:
    files = [sorted(kind, key=len, reverse=True)[:FILES_READ] for kind in (message.pdfs, message.pictures)]
    try:
        process = _idle_process()
    except OSError as error:
        return Reading(problems=[f"pictures and PDFs were not read ({error.strerror})"])
    assert process.stdin and process.stdout
    with suppress(BrokenPipeError), open(process.stdin.fileno(), "wb", closefd=False) as request:
        pickle.dump(files, request)
    if answer := process.stdout.readline():
        _idle.append(process)
        return Reading(**json.loads(answer))
    process.communicate()
    return Reading(problems=[f"a picture or PDF could not be read in {MAX_READING_SECONDS} seconds and 2 GB"])


def _idle_process() -> subprocess.Popen[bytes]:
    """Started on first use. It ends when its input closes, as it does when we exit."""
    with suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:
            process.communicate()
        return process
    # -P keeps the working directory, which may be full of strangers' files, off the import path.
    command = [sys.executable, "-P", "-m", "mailguard.reading.worker"]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=_ALLOCATOR | os.environ
    )
