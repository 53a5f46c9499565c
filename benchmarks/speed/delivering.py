"""`mailguard filter` and `mailguard serve`."""

import re
import sys
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import peers
from scans import SPAMASSASSIN_SAMPLE, results
from setting import MAILGUARD, MIXED, files_in, run, sample, seconds

PORT = 7831
SERVED_SAMPLE = 5000
SOAK_REQUESTS, SOAK_CLIENTS, SOAK_STAGES = 100_000, 50, 10


def one_message(setting):
    """The first message of each kind, by the last detector that has to be asked."""
    found = {}
    for row in results(*setting.folders("today")):
        found.setdefault(", ".join(row["scores"]), Path(row["source"]))
    for asked in (min(filter(None, found), key=len), max(found, key=len)):
        commands = {
            "mailguard filter": [MAILGUARD, "filter"],
            "import numpy, onnxruntime": [sys.executable, "-c", "import numpy, onnxruntime"],
        }
        if "bogofilter" in setting.peers:
            commands["bogofilter -p"] = [*peers.bogofilter_command(setting), "-p", "-e"]
        if "spamassassin" in setting.peers:
            commands["spamassassin -L"] = ["spamassassin", "-x", *peers.spamassassin_options(setting)]
        raw = found[asked].read_bytes()
        assert b"tests=MAILGUARD_" in run(MAILGUARD, "filter", stdin=raw)
        taken = setting.medians({name: partial(run, *command, stdin=raw) for name, command in commands.items()})
        print(f"A message of {len(raw):,} bytes that needs {asked}:")
        for name, spent in taken.items():
            print(f"  {name:28}{1000 * spent:6.0f} ms; filter takes {taken['mailguard filter'] / spent:.2f}x that")


def throughput(setting):
    files = sample(files_in(*setting.folders(*MIXED)), SERVED_SAMPLE)
    with _serving():
        ours = _rate(PORT, files)
    print(f"mailguard serve, {len(files):,} messages: {ours:,.0f} a second")
    if "spamassassin" in setting.peers:
        with peers.spamd(setting):
            theirs = _rate(peers.SPAMD_PORT, files[:SPAMASSASSIN_SAMPLE])
        print(f"spamd, the first {SPAMASSASSIN_SAMPLE} of them: {theirs:.1f} a second; serve is {ours / theirs:.1f}x")


def soak(setting):
    files = files_in(*setting.folders(*MIXED))
    requests, stage, failures = cycle(sample(files, len(files))), SOAK_REQUESTS // SOAK_STAGES, 0
    with _serving() as server:
        for done in range(stage, SOAK_REQUESTS + 1, stage):
            failures += peers.spamc(PORT, list(islice(requests, stage)), clients=SOAK_CLIENTS)
            resident = int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1])
            print(f"{done:7,} requests from {SOAK_CLIENTS} clients: {failures} errors, {resident / 1024:.1f} MB")


def _serving():
    return peers.daemon(PORT, MAILGUARD, "serve", "--port", PORT)


def _rate(port, files):
    def job():
        assert peers.spamc(port, files) == 0

    peers.spamc(port, files[:10])  # both load some things on first use
    return len(files) / seconds(job)
