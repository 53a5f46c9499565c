"""The figures by which filters are compared, and bogofilter as the peer to compare with."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from mailguard.arrays import Flags, Floats

BOGOFILTER_SPAM_FROM = 0.99


def labelled_files(*folders: Path) -> tuple[list[Path], Flags]:
    paths = sorted(path for folder in folders for label in ("ham", "spam") for path in (folder / label).glob("*"))
    return paths, np.array([path.parent.name == "spam" for path in paths])


def share(flags: Flags) -> str:
    return f"{flags.sum()} of {len(flags)} ({flags.mean():.2%})"


def summary(is_spam: Flags, scores: Floats, flagged: Flags) -> str:
    ham = np.sort(scores[~is_spam])
    missed = scores[is_spam] <= ham[-1 - len(ham) // 1000]
    return (
        f"1-AUC {1 - roc_auc_score(is_spam, scores):.4%}, missed at 0.1% lost {missed.mean():.2%}, "
        f"caught {share(flagged[is_spam])}, lost {share(flagged[~is_spam])}"
    )


def bogofilter(training: Sequence[Path], is_spam: Flags, test: Sequence[Path]) -> Floats:
    with tempfile.TemporaryDirectory() as words:

        def run(option: str, paths: Sequence[Path]) -> str:
            listing = "".join(f"{path.absolute()}\n" for path in paths)
            command = ["bogofilter", "-d", words, "-b", option]
            return subprocess.run(command, input=listing, text=True, capture_output=True).stdout

        for option, label in (("-s", True), ("-n", False)):
            run(option, [path for path, spam in zip(training, is_spam, strict=True) if spam == label])
        scores = dict(line.rsplit(None, 1) for line in run("-TT", test).splitlines() if line.startswith("/"))
    return np.array([float(scores.get(str(path.absolute()), 0.5)) for path in test])
