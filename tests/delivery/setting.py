"""The mail, models and servers of these tests."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from mailguard.message import parse
from mailguard.training.examples import Example, Run
from mailguard.training.fitting import fit_bundle
from sample_mail import sample

COMMAND = [sys.executable, "-m", "mailguard_cli"]
HAM, SPAM = sample(False, 100), sample(True, 100)
# Above spamc's default limit, and the server's limit for messages kept in memory.
LARGE_SPAM = SPAM + (b" " * 70 + b"\n") * 10_000
PATIENCE = 60


@cache
def tiny_bundle(*, inverted=False):
    examples = [Example(parse(sample(label, n)), label != inverted) for label in (False, True) for n in range(8)]
    return fit_bundle(examples, Run(), method="ngram")


def program(name):
    """Debian's package has the program's name."""
    if not (path := shutil.which(name)):
        how = f"{name} is missing: install it with `sudo apt-get install {name}`"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(how)
    return path


def run(*command, stdin=b"", **options):
    return subprocess.run([*map(str, command)], input=stdin, capture_output=True, timeout=PATIENCE, **options)


def untagged(raw):
    return re.sub(rb"(?m)^X-Spam-.*\n", b"", raw)


def is_flagged(raw):
    return b"X-Spam-Flag: YES" in raw.splitlines()


def request(verb, message, *headers, version="1.5"):
    lines = [f"{verb} SPAMC/{version}", *headers, f"Content-length: {len(message)}", "", ""]
    return "\r\n".join(lines).encode() + message


@dataclass
class Served:
    """`address` is a socket's path, or a port on loopback."""

    process: subprocess.Popen
    address: Path | int

    @property
    def spamc_command(self):
        place = ["-U", self.address] if isinstance(self.address, Path) else ["-d", "127.0.0.1", "-p", self.address]
        return [program("spamc"), "-F", os.devnull, *place]

    def spamc(self, *options, stdin=b""):
        return run(*self.spamc_command, *options, stdin=stdin)

    def connect(self):
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(PATIENCE)
        client.connect(str(self.address))
        return client

    def ask(self, sent):
        with self.connect() as client, client.makefile("rb") as reply:
            client.sendall(sent)
            client.shutdown(socket.SHUT_WR)
            return reply.read()

    def calls_spam(self, message):
        return {b"True": True, b"False": False}[re.search(rb"Spam: (\w+)", self.ask(request("CHECK", message)))[1]]

    def stop(self):
        """Gives what it has logged since it started."""
        self.process.terminate()
        return self.process.communicate(timeout=PATIENCE)[1]


@contextmanager
def serving(*options, env=None):
    command = [*COMMAND, "serve", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | (env or {})) as process:
        try:
            first_line = process.stderr.readline()
            listening = re.fullmatch(r"mailguard: Listening on (?:127\.0\.0\.1:(\d+)|(/.*))\n", first_line)
            assert listening, first_line
            yield Served(process, int(listening[1]) if listening[1] else Path(listening[2]))
        finally:
            process.kill()
