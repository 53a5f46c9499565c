"""How well models do that `mailguard train` makes, through the real commands, beside bogofilter."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import typer
from figures import BOGOFILTER_SPAM_FROM, bogofilter, labelled_files, share, summary
from sklearn.model_selection import StratifiedKFold, train_test_split

from mailguard.arrays import Flags, Floats

SEED = 0
app = typer.Typer(help=__doc__)


@app.command()
def words(data: Path) -> None:
    """dnn-cnn from scratch on spamassassin/train, tested on spamassassin/test."""
    paths, is_spam = labelled_files(data / "mail/spamassassin/train", data / "mail/spamassassin/test")
    is_test = np.array([path.parts[-3] == "test" for path in paths])
    _, flagged = _train_and_scan(paths, is_test, "--from-scratch", "--method", "dnn-cnn")
    print("accuracy", share(flagged == is_spam[is_test]))


@app.command()
def pictures(data: Path) -> None:
    """cnn-cbam-svm from scratch on a 70/30 split of ISH. A picture that it cannot score counts as not flagged."""
    paths, is_spam = labelled_files(data / "images/ish")
    is_test = _outside_sample(is_spam, 0.7, SEED)
    scores, flagged = _train_and_scan(paths, is_test, "--from-scratch", "--method", "cnn-cbam-svm")
    print("accuracy", share(flagged == is_spam[is_test]), "with no opinion on", (scores == 0.5).sum())


@app.command()
def corpus(data: Path) -> None:
    """The default method from scratch on the whole SpamAssassin corpus, three folds pooled."""
    paths, is_spam = labelled_files(data / "mail/spamassassin/train", data / "mail/spamassassin/test")
    folds = StratifiedKFold(3, shuffle=True, random_state=SEED).split(paths, is_spam)
    _compare(paths, is_spam, [np.isin(np.arange(len(paths)), test) for _, test in folds], "--from-scratch")


@app.command()
def few(data: Path, draws: int = 5) -> None:
    """The default training on 200 messages of mail/today, tested on the rest."""
    paths, is_spam = labelled_files(data / "mail/today")
    for seed in range(draws):
        _compare(paths, is_spam, [_outside_sample(is_spam, 200, seed)])


@app.command()
def duration(data: Path) -> None:
    """The default training on 5,000 messages, beside sa-learn."""
    paths, is_spam = labelled_files(data / "mail/spamassassin/train", *sorted((data / "mail/lists").iterdir()))
    with tempfile.TemporaryDirectory() as work:
        mail = _copied(Path(work, "mail"), list(compress(paths, ~_outside_sample(is_spam, 5000, SEED))))
        start = time.perf_counter()
        _mailguard(work, "train", mail)
        middle = time.perf_counter()
        for label in ("ham", "spam"):
            command = ["sa-learn", "-L", f"--cf=bayes_path {work}/bayes", f"--{label}", str(mail / label)]
            subprocess.run(command, check=True)
        print(f"mailguard {middle - start:.1f} s, sa-learn {time.perf_counter() - middle:.1f} s")


def _compare(paths: list[Path], is_spam: Flags, splits: Sequence[Flags], *options: str) -> None:
    labels = np.concatenate([is_spam[is_test] for is_test in splits])
    ours = zip(*(_train_and_scan(paths, is_test, *options) for is_test in splits), strict=True)
    print("mailguard ", summary(labels, *map(np.concatenate, ours)))
    theirs = np.concatenate(
        [bogofilter(list(compress(paths, ~test)), is_spam[~test], list(compress(paths, test))) for test in splits]
    )
    print("bogofilter", summary(labels, theirs, theirs >= BOGOFILTER_SPAM_FROM), flush=True)


def _outside_sample(is_spam: Flags, size: float, seed: int) -> Flags:
    rows = np.arange(len(is_spam))
    return np.isin(rows, train_test_split(rows, train_size=size, stratify=is_spam, random_state=seed)[1])


def _train_and_scan(paths: list[Path], is_test: Flags, *options: str) -> tuple[Floats, Flags]:
    test = list(compress(paths, is_test))
    with tempfile.TemporaryDirectory() as work:
        model = Path(work, "model")
        _mailguard(
            work, "train", _copied(Path(work, "train"), list(compress(paths, ~is_test))), "--model", model, *options
        )
        lines = _mailguard(work, "scan", _copied(Path(work, "test"), test), "--model", model, "--json", "--all-scores")
    found = {Path(row["source"]).name: row for row in map(json.loads, lines.splitlines())}
    rows = [found.get(str(number), {"score": None, "verdict": "error"}) for number in range(len(test))]
    scores = [0.5 if row["score"] is None else row["score"] for row in rows]
    return np.array(scores), np.array([row["verdict"] == "spam" for row in rows])


def _copied(folder: Path, paths: list[Path]) -> Path:
    for label in ("ham", "spam"):
        (folder / label).mkdir(parents=True)
    for number, path in enumerate(paths):
        (folder / path.parent.name / str(number)).write_bytes(path.read_bytes())
    return folder


def _mailguard(home: str, *arguments: str | Path) -> str:
    command = [sys.executable, "-m", "mailguard_cli", *map(str, arguments)]
    environment = os.environ | {"MAILGUARD_HOME": f"{home}/home"}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


if __name__ == "__main__":
    app()
