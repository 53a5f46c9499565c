"""How the data is to be divided, as the user asks for it."""

from dataclasses import dataclass

import numpy as np

from mailguard.arrays import Indices
from mailguard.errors import EvaluationError
from mailguard.evaluation import splits
from mailguard.evaluation.datasets import DataSet
from mailguard.evaluation.splits import Split

FOLDS = 5
TEST_SHARE = 0.3


@dataclass(frozen=True)
class Plan:
    """Cross-validation unless something else is asked. `plain` lets duplicates fall on both sides, as the papers do."""

    folds: int | None = None
    test_share: float | None = None
    by_date: bool = False
    fixed: bool = False
    plain: bool = False
    repeats: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if sum([self.folds is not None, self.test_share is not None or self.by_date, self.fixed]) > 1:
            raise EvaluationError("--cv, --test-size or --by-date, and --model exclude each other. Choose one.")
        if self.test_share is not None and not 0 < self.test_share < 1:
            raise EvaluationError("--test-size is a share between 0 and 1. For 30%, give 0.3.")
        if self.fixed and self.repeats > 1:
            raise EvaluationError("A fixed model gives the same answers each time. Drop --repeats or --model.")

    def groups(self, data: DataSet) -> Indices:
        return np.arange(len(data.is_spam)) if self.plain else data.duplicates()

    def splits(self, data: DataSet, groups: Indices) -> list[Split]:
        seeds = (seed % 2**32 for seed in range(self.seed, self.seed + self.repeats))
        return [split for seed in seeds for split in self._splits(data, groups, seed)]

    def describe(self, data: DataSet, made: list[Split]) -> str:
        """In a sentence or two."""
        whole, first = f"{len(data.is_spam):,} {data.noun}s", made[0]
        if self.fixed:
            return f"A fixed model, tested on {whole}."
        if self.by_date:
            how = f"Of {whole}, the oldest {len(first.train):,} trained and {len(first.test):,} newer ones tested"
            if left_out := len(data.is_spam) - len(first.train) - len(first.test):
                how += f" ({left_out:,} are undated or repeat older ones)"
        elif self.test_share:
            how = f"Of {whole}, {len(first.train):,} trained and {len(first.test):,} tested"
        else:
            how = f"{self.folds or FOLDS}-fold cross-validation on {whole}"
        last = self.seed + self.repeats - 1
        seeds = f"seed {self.seed}" if self.repeats == 1 else f"seeds {self.seed} to {last}, pooled"
        return f"{how}; {seeds}. Duplicates {'may be on both sides' if self.plain else 'stay on one side'}."

    def _splits(self, data: DataSet, groups: Indices, seed: int) -> list[Split]:
        if self.fixed:
            return splits.all_for_testing(len(groups))
        if self.by_date:
            return splits.by_date(groups, data.is_spam, data.timestamps(), self.test_share or TEST_SHARE, seed)
        if self.test_share:
            return splits.hold_out(groups, data.is_spam, self.test_share, seed)
        return splits.cross_validation(groups, data.is_spam, self.folds or FOLDS, seed)
