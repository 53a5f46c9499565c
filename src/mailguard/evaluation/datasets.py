"""Labelled data of either kind, mail or a table: how a method is fitted on some of it and judges the rest."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Protocol

import numpy as np

from mailguard.arrays import Flags, Floats, Indices
from mailguard.bundle import Bundle, Part
from mailguard.chunks import chunks
from mailguard.detectors import module_name
from mailguard.errors import TrainingError
from mailguard.fusion import FUSED, Decision, Vote
from mailguard.message import Message
from mailguard.pictures import PictureError, frames
from mailguard.scanner import BATCH_MESSAGES, Judgement, Scanner
from mailguard.similarity import duplicate_groups
from mailguard.table import Table, duplicate_rows
from mailguard.training import personal
from mailguard.training.examples import Example, Run, labels_of, smaller_class
from mailguard.training.methods import trainer_of
from mailguard.training.tables import judge_table, suited_method, table_trainer

# Takes any numbers, so it serves a table that is no method's own.
GENERAL_TABLE_METHOD = "epo-mlp"
_THUMBNAIL = 12


class Procedure(StrEnum):
    TRAIN = "train"
    """All that `mailguard train` does, with its cautious cut-offs."""
    PAPER = "paper"
    """Fitted once on the whole training part, and deciding at even odds."""
    FIXED = "fixed"
    """A given model, as it is."""


@dataclass(frozen=True)
class Item:
    """One example, for showing. A row of a table has no message."""

    origin: str
    message: Message | None = None


class DataSet(Protocol):
    noun: str
    is_spam: Flags
    digest: bytes
    """Changes with any example, its label or their order."""

    def default_method(self) -> str: ...

    def procedure(self, method: str) -> Procedure:
        """Raises if the method cannot work on this kind of data."""

    def duplicates(self) -> Indices:
        """A number for each example, which its duplicates share."""

    def timestamps(self) -> Floats:
        """NaN where there is none."""

    def fit(self, method: str, rows: Indices, run: Run, base: Bundle | None) -> Bundle: ...

    def judge(self, bundle: Bundle, method: str, rows: Indices, run: Run) -> list[Judgement]: ...

    def seen_by(self, bundle: Bundle) -> Flags: ...

    def item(self, row: int) -> Item: ...


class MailSet:
    """Messages, or bare pictures."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._messages = [example.message for example in examples]
        self._only_pictures = not any(message.headers or message.text for message in self._messages)
        self.noun = "picture" if self._only_pictures else "message"
        self.is_spam = labels_of(examples)
        fingerprints = "".join(message.fingerprint for message in self._messages)
        self.digest = hashlib.sha256(fingerprints.encode() + self.is_spam.tobytes()).digest()

    def default_method(self) -> str:
        return FUSED

    def procedure(self, method: str) -> Procedure:
        if method == FUSED:
            return Procedure.TRAIN
        module_name(method)
        return Procedure.PAPER if self._only_pictures else Procedure.TRAIN

    def duplicates(self) -> Indices:
        if not self._only_pictures:
            return duplicate_groups(self._messages)
        first_with: dict[bytes, int] = {}
        return np.array([first_with.setdefault(_look(message), row) for row, message in enumerate(self._messages)])

    def timestamps(self) -> Floats:
        return np.array([message.timestamp for message in self._messages], dtype=float)

    def fit(self, method: str, rows: Indices, run: Run, base: Bundle | None) -> Bundle:
        examples = [self._examples[row] for row in rows]
        if self.procedure(method) is Procedure.TRAIN:
            rivals = [base] if base and method == FUSED else []
            outcome = personal.train(examples, run, method=method, base=base, rivals=rivals)
            return rivals[0] if rivals and outcome.objection else outcome.bundle
        trainer = trainer_of(method)
        if not (part := trainer.fit(examples, run, base.parts.get(method) if base else None)):
            raise TrainingError(f"Too little to train on: {method} needs {trainer.NEEDS}. Give it more.")
        return _at_even_odds(method, part)

    def judge(self, bundle: Bundle, method: str, rows: Indices, run: Run) -> list[Judgement]:
        """Every detector of the method is asked: a scan's short cut keeps the verdict, but not the score."""
        voters = Scanner(bundle, method=method).detectors
        bundle = replace(bundle, parts={name: bundle.parts[name] for name in voters})
        scanner = Scanner(bundle, method=method, all_scores=True)
        judgements: list[Judgement] = []
        for batch in chunks(rows, BATCH_MESSAGES):
            run.progress("Testing", len(judgements), len(rows))
            judgements += scanner.judge([self._messages[row] for row in batch])
        return judgements

    def seen_by(self, bundle: Bundle) -> Flags:
        return bundle.has_seen(self._messages)

    def item(self, row: int) -> Item:
        place = self._examples[row].place
        return Item(f"{place.source} {place.key}".strip() if place else "", self._messages[row])


class TableSet:
    noun = "row"

    def __init__(self, table: Table) -> None:
        self._table = table
        self.is_spam = table.is_spam
        self.digest = hashlib.sha256(
            repr(table.columns).encode() + table.values.tobytes() + table.is_spam.tobytes()
        ).digest()

    def default_method(self) -> str:
        return suited_method(self._table) or GENERAL_TABLE_METHOD

    def procedure(self, method: str) -> Procedure:
        table_trainer(method)
        return Procedure.PAPER

    def duplicates(self) -> Indices:
        return duplicate_rows(self._table.values)

    def timestamps(self) -> Floats:
        return np.full(len(self._table), np.nan)

    def fit(self, method: str, rows: Indices, run: Run, base: Bundle | None) -> Bundle:
        if smaller_class(self.is_spam[rows]) < 2:
            raise TrainingError("Too little to train on: each label needs two rows in the training part. Add rows.")
        return _at_even_odds(method, table_trainer(method).fit_table(self._table.rows(rows), run))

    def judge(self, bundle: Bundle, method: str, rows: Indices, run: Run) -> list[Judgement]:
        return judge_table(bundle, method, self._table.rows(rows))

    def seen_by(self, bundle: Bundle) -> Flags:
        return np.isin(self._table.short_fingerprints(), bundle.seen)

    def item(self, row: int) -> Item:
        return Item(f"line {self._table.lines[row]}")


def _at_even_odds(method: str, part: Part) -> Bundle:
    """A tie is not spam."""
    decision = Decision({method: Vote(1.0, -np.inf, np.inf)}, bias=0.0, unsure_from=1e-9, spam_from=1e-9)
    return Bundle({method: part}, {method: decision}, method)


def _look(message: Message) -> bytes:
    """Which parts of a picture are lighter than its mean. Most copies that were saved again or scaled share this."""
    with suppress(PictureError):
        for picture in message.pictures:
            if shown := frames(picture, _THUMBNAIL):
                grey = np.asarray(shown[-1].convert("L"))
                if grey.std() > 1:
                    return np.packbits(grey > grey.mean()).tobytes()
    return message.fingerprint.encode()
