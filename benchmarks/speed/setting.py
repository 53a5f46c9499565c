"""What the sections share: inputs, and timing whole processes."""

import random
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from mailguard.workers import default_jobs

PEERS = ("bogofilter", "rspamd", "spamassassin")
CORES = default_jobs()
MAILGUARD = Path(sys.executable).with_name("mailguard")
MIXED = ("spamassassin", "lists", "automated", "today")


@dataclass(frozen=True)
class Setting:
    data: Path
    work: Path
    peers: list[str]
    rounds: int

    @property
    def training(self):
        return self.data / "mail/spamassassin/train"

    def folders(self, *names):
        return [self.data / "mail" / name for name in names]

    def kept(self, name, fill):
        """A folder in `work`, filled by `fill(folder)` unless an earlier run has done that."""
        folder, done = self.work / name, self.work / f"{name}.done"
        if not done.exists():
            run("rm", "-rf", folder)
            folder.mkdir(parents=True)
            fill(folder)
            done.touch()
        return folder

    def medians(self, jobs):
        """Seconds by name. The jobs take turns, so that a busy spell costs all of them alike."""
        rounds = [{name: seconds(job) for name, job in jobs.items()} for _ in range(self.rounds)]
        return {name: statistics.median(one[name] for one in rounds) for name in jobs}


def files_in(*folders):
    return sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())


def sample(files, count):
    return random.Random(0).sample(files, count)


def listing(files):
    return "".join(f"{path}\n" for path in files).encode()


def run(*command, stdin=b"", allowed=(0,), stdout=subprocess.PIPE):
    done = subprocess.run([*map(str, command)], input=stdin, stdout=stdout, stderr=subprocess.PIPE)
    if done.returncode not in allowed:
        raise SystemExit(f"{command[0]} failed with status {done.returncode}: {done.stderr.decode()}")
    return done.stdout


def seconds(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started
