"""What a method answered on the test part of a split, and what its training left to show."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from mailguard.arrays import Flags, Floats, Indices
from mailguard.fusion import Verdict
from mailguard.scanner import Judgement


@dataclass(frozen=True)
class Answers:
    """An entry for each of the data set's `rows` that was tested. `silent` is where no detector had an opinion."""

    rows: Indices
    is_spam: Flags
    scores: Floats
    flagged: Flags
    unsure: Flags
    silent: Flags

    @classmethod
    def of(cls, rows: Indices, is_spam: Flags, judgements: Sequence[Judgement]) -> Self:
        return cls(
            rows,
            is_spam,
            scores=np.array([judgement.score or 0.0 for judgement in judgements]),
            flagged=np.array([judgement.verdict is Verdict.SPAM for judgement in judgements]),
            unsure=np.array([judgement.verdict is Verdict.UNSURE for judgement in judgements]),
            silent=np.array([not judgement.scores for judgement in judgements]),
        )

    @classmethod
    def pooled(cls, several: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(one, column.name) for one in several]) for column in fields(cls)))

    def worst_first(self, *, spam: bool) -> Indices:
        """The entries of one class that have an opinion, from the most wrong score to the most right."""
        entries = np.flatnonzero((self.is_spam == spam) & ~self.silent)
        return entries[np.argsort(self.scores[entries] * (1 if spam else -1), kind="stable")]


@dataclass(frozen=True)
class Curve:
    """A `measure` after each `unit` of training. `places` are 1, 2, 3 and so on unless given."""

    measure: str
    unit: str
    values: Sequence[float]
    places: Sequence[int] = ()


@dataclass(frozen=True)
class Fold:
    """`attention` has, by entry of `answers`, a stack of maps: one for each layer of attention."""

    answers: Answers
    curves: Sequence[Curve] = ()
    attention: dict[int, Floats] = field(default_factory=dict)
