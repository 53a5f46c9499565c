"""A first `mailguard imap` against only downloading, a run with nothing new, and memory on a huge folder.

    python benchmarks/imap_scan.py MAIL... [--messages 20000] [--huge 200000] [--mbit 100]

MAIL is any mail that `mailguard scan` reads. Dovecot runs on loopback, with TLS. Each side is a whole process.
"""

import argparse
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from mailguard.sources.discovery import discover
from mailstores.dovecot import PASSWORD, mail_owner, running_dovecot
from mailstores.letters import letter

DOWNLOAD = """
import os, ssl, sys
from imapclient import IMAPClient
port, user, certificate = sys.argv[1:]
with IMAPClient("127.0.0.1", int(port), ssl_context=ssl.create_default_context(cafile=certificate)) as client:
    client.login(user, os.environ["MAILGUARD_PASSWORD"])
    client.select_folder("INBOX", readonly=True)
    uids = client.search()
    for start in range(0, len(uids), 500):
        assert len(client.fetch(uids[start : start + 500], ["BODY.PEEK[]"])) == len(uids[start : start + 500])
"""
# A child's peak starts at its parent's size, so the command is started by a small process of its own.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def fill(server, user, messages):
    maildir, owner, total = server.maildir(user), mail_owner(), 0
    for folder in (maildir.parent, maildir, maildir / "cur", maildir / "new", maildir / "tmp"):
        folder.mkdir()
        os.chown(folder, owner.pw_uid, -1)
    for number, raw in enumerate(messages):
        sizes = f"S={len(raw)},W={len(raw) + raw.count(bytes([10])) - raw.count(bytes([13, 10]))}"
        total += (maildir / "cur" / f"{number:07}.benchmark,{sizes}:2,").write_bytes(raw)
    return total


def sample(paths, count):
    """Reservoir sampling, so that the mix is that of the mail given."""
    dice, kept = random.Random(0), []
    for number, raw in enumerate(mail.raw for mail in discover(paths).read() if mail.raw):
        if number < count:
            kept.append(raw)
        elif (place := dice.randint(0, number)) < count:
            kept[place] = raw
    dice.shuffle(kept)
    return kept


def run(command, home):
    environment = os.environ | {"MAILGUARD_HOME": home, "MAILGUARD_PASSWORD": PASSWORD}
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        done = subprocess.run(
            list(map(str, command)), env=environment, stdout=output, stderr=subprocess.PIPE, text=True
        )
        seconds = time.perf_counter() - started
        assert done.returncode == 0, done.stderr
        output.seek(0)
        return seconds, sum(1 for _ in output), done.stderr


def scan_command(server, user, port):
    account = ["--host", "127.0.0.1", "--port", port, "--user", user, "--ca-file", server.certificate]
    return [sys.executable, "-m", "mailguard_cli", "imap", "--all", "--json", *account]


@contextmanager
def slow_line(port, mbit):
    """A relay that holds the server's bytes to a line's speed. Idle time earns it no credit."""

    def pump(source, sink, seconds_a_byte):
        due = 0
        with suppress(OSError):
            while data := source.recv(65536):
                due = max(due, time.monotonic() - 0.005) + len(data) * seconds_a_byte
                time.sleep(max(due - time.monotonic(), 0))
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def serve(listener):
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for ends in ((near, far, 0), (far, near, 8e-6 / mbit)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=(listener,), daemon=True).start()
        yield listener.getsockname()[1]


def compare(server, port, label, count, rounds):
    download, scan = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as home:
            download.append(run([sys.executable, "-c", DOWNLOAD, port, "real", server.certificate], home)[0])
            seconds, results, _ = run(scan_command(server, "real", port), home)
            assert results == count
            scan.append(seconds)
    down, first = statistics.median(download), statistics.median(scan)
    print(f"{label}: download {down:.1f} s, first scan {first:.1f} s, ratio {first / down:.2f}", flush=True)


def nothing_new(server, user, home):
    log = server.folder / "log"
    time.sleep(1)  # Dovecot logs a session's totals after it has ended
    before = len(log.read_text())
    seconds, results, _ = run(scan_command(server, user, server.port), home)
    time.sleep(1)
    (bodies,) = re.findall(r"body_count=(\d+)", log.read_text()[before:])
    return f"nothing new: {seconds:.1f} s, {results} results, {bodies} bodies fetched by Dovecot's count"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mail", nargs="*", type=Path)
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--huge", type=int, default=200_000, help="made-up messages; 0 leaves this out")
    parser.add_argument("--mbit", type=float, nargs="*", default=[100], help="line speeds to try besides loopback")
    parser.add_argument("--rounds", type=int, default=3, help="on loopback; the median counts")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with running_dovecot() as server:
        if options.mail:
            messages = sample(options.mail, options.messages)
            print(f"{len(messages):,} messages, {fill(server, 'real', messages) / 1e6:.0f} MB", flush=True)
            with tempfile.TemporaryDirectory() as home:
                run(scan_command(server, "real", server.port), home)  # also warms Dovecot's index
                print(nothing_new(server, "real", home), flush=True)
            compare(server, server.port, "loopback", len(messages), options.rounds)
            with tempfile.TemporaryDirectory() as home:
                seconds = run([sys.executable, "-m", "mailguard_cli", "scan", "--json", server.maildir("real")], home)[
                    0
                ]
                print(f"the same mail scanned on disk, without IMAP: {seconds:.1f} s", flush=True)
            for mbit in options.mbit:
                with slow_line(server.port, mbit) as port:
                    compare(server, port, f"{mbit:g} Mbit/s", len(messages), rounds=1)
        for count in (options.huge // 10, options.huge) if options.huge else ():
            user = f"made-up-{count}"
            fill(server, user, map(letter, range(count)))
            with tempfile.TemporaryDirectory() as home:
                seconds, results, said = run(
                    [sys.executable, "-c", PEAK, *scan_command(server, user, server.port)], home
                )
                peak = int(said.split()[-1]) / 1024
                print(f"{results:,} made-up messages: {seconds:.0f} s, largest process {peak:.0f} MB")
                print(nothing_new(server, user, home), flush=True)
    print(f"load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
