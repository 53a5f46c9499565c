"""`mailguard imap`, `learn`, `train` and `eval`."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import peers
from setting import MAILGUARD, MIXED, files_in, listing, run, seconds

IMAP_MESSAGES = 5000


def imap(setting):
    """No peer reads IMAP by itself, so the comparison is with only downloading."""
    script = Path(__file__).parents[1] / "imap_scan.py"
    options = ["--messages", IMAP_MESSAGES, "--huge", 0, "--rounds", setting.rounds, "--mbit"]
    print(run(sys.executable, script, *setting.folders(*MIXED), *options).decode(), end="")


def learn(setting):
    spam = files_in(setting.data / "mail/spamassassin/test/spam")
    for files in (spam[:1], spam):
        with tempfile.TemporaryDirectory() as words, tempfile.TemporaryDirectory() as home:
            os.environ["MAILGUARD_HOME"] = home
            jobs = {
                "mailguard": partial(run, MAILGUARD, "learn", "--spam", *files),
                "bogofilter": partial(run, "bogofilter", "-d", words, "-b", "-s", stdin=listing(files)),
                "spamassassin": partial(run, "sa-learn", "-L", f"--cf=bayes_path {words}/bayes", "--spam", *files),
            }
            _once_each(setting, f"learn {len(files)}", jobs)


def train(setting):
    with tempfile.TemporaryDirectory() as words:
        jobs = {
            "mailguard": partial(run, MAILGUARD, "train", setting.training),
            "bogofilter": partial(peers.train_bogofilter, setting.training, words),
            "spamassassin": partial(peers.train_spamassassin, setting.training, Path(words)),
        }
        _once_each(setting, f"train on {len(files_in(setting.training)):,}", jobs)


def evaluate(setting):
    from mailguard.bundle import SHIPPED

    (mail,) = setting.folders("spamassassin/test")
    for title, options in (("the shipped model", ["--model", SHIPPED]), ("3 folds", ["--cv", 3])):
        job = partial(run, MAILGUARD, "eval", mail, *options)
        _once_each(setting, f"eval of {title} on {len(files_in(mail)):,}", {"mailguard": job})


def _once_each(setting, title, jobs):
    times = (f"{name} {seconds(job):.2f} s" for name, job in jobs.items() if name in ("mailguard", *setting.peers))
    print(f"{title}: {', '.join(times)}")
