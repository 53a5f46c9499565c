"""The reading process: files in on standard input, a line of JSON out for each request."""

import json
import os
import pickle
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import asdict

from mailguard.limits import MAX_READING_BYTES, MAX_READING_SECONDS
from mailguard.reading.files import read_files


def serve() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints must not pass for an answer
    with suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_READING_BYTES, MAX_READING_BYTES))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # ends the process even inside compiled code
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        pdfs, pictures = pickle.load(sys.stdin.buffer)
        signal.alarm(MAX_READING_SECONDS)
        print(json.dumps(asdict(read_files(pdfs, pictures))), file=answers, flush=True)
        signal.alarm(0)


if __name__ == "__main__":
    serve()
