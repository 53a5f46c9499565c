"""Finished folds on disk, so that an interrupted evaluation goes on where it was. They hold no mail."""

import json
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from mailguard import home
from mailguard.evaluation.answers import Answers, Curve, Fold

_ATTENTION = "attention"


class SavedFolds:
    """A file that cannot be written or read only costs the time to compute its fold again."""

    def __init__(self) -> None:
        self._folder = home.data_folder() / "unfinished-evaluations"
        self._used: set[Path] = set()

    def load(self, key: str) -> Fold | None:
        with suppress(OSError, ValueError, LookupError, EOFError, BadZipFile), np.load(self._file(key)) as stored:
            return Fold(
                Answers(*(stored[column.name] for column in fields(Answers))),
                [Curve(**curve) for curve in json.loads(stored["curves"].item())],
                {int(name.removeprefix(_ATTENTION)): stored[name] for name in stored if name.startswith(_ATTENTION)},
            )
        return None

    def save(self, key: str, fold: Fold) -> None:
        arrays: dict[str, Any] = vars(fold.answers) | {f"{_ATTENTION}{n}": maps for n, maps in fold.attention.items()}
        with suppress(OSError):
            home.data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            home.create_private(self._file(key))
            np.savez(self._file(key), curves=json.dumps([asdict(curve) for curve in fold.curves]), **arrays)

    def discard(self) -> None:
        """Remove this evaluation's folds once its results are out."""
        with suppress(OSError):
            for file in self._used:
                file.unlink(missing_ok=True)
            self._folder.rmdir()

    def _file(self, key: str) -> Path:
        self._used.add(file := self._folder / f"{key}.npz")
        return file
