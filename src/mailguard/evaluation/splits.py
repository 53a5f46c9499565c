"""Which examples train and which test. A group of duplicates is never on both sides."""

from dataclasses import dataclass, replace

import numpy as np

from mailguard.arrays import Flags, Floats, Indices
from mailguard.errors import EvaluationError
from mailguard.training.dealing import deal
from mailguard.training.examples import smaller_class


@dataclass(frozen=True)
class Split:
    """`seed` is that of the training."""

    train: Indices
    test: Indices
    seed: int

    def thinned(self, share: float, is_spam: Flags) -> "Split":
        """With only a share of its training examples."""
        part = deal(self.train, is_spam[self.train], [share, 1 - share], self.seed)
        return replace(self, train=self.train[part == 0])


def cross_validation(groups: Indices, is_spam: Flags, folds: int, seed: int) -> list[Split]:
    _check_both_labels(is_spam)
    part = deal(groups, is_spam, [1 / min(folds, len(groups))] * min(folds, len(groups)), seed)
    return [_split(part == fold, is_spam, seed, f"for {folds} folds. Use a smaller --cv") for fold in range(folds)]


def hold_out(groups: Indices, is_spam: Flags, test_share: float, seed: int) -> list[Split]:
    _check_both_labels(is_spam)
    part = deal(groups, is_spam, [1 - test_share, test_share], seed)
    return [_split(part == 1, is_spam, seed, "to have some on both sides. Choose another --test-size")]


def by_date(groups: Indices, is_spam: Flags, timestamps: Floats, test_share: float, seed: int) -> list[Split]:
    """One moment divides both classes. Undated examples are left out, and so are later copies of training mail."""
    _check_both_labels(is_spam)
    if np.isnan(timestamps).all():
        raise EvaluationError("--by-date needs mail with dates, and this data has none. Use --cv or --test-size.")
    moment = np.nanquantile(timestamps, 1 - test_share, method="lower")
    past = timestamps <= moment
    future = (timestamps > moment) & ~np.isin(groups, groups[past])
    if not smaller_class(is_spam[past]) or not future.any():
        raise EvaluationError(
            "--by-date needs legitimate mail and spam in the past, and new mail after it. "
            "Use --cv, or another --test-size."
        )
    return [Split(np.flatnonzero(past), np.flatnonzero(future), seed)]


def all_for_testing(count: int) -> list[Split]:
    if not count:
        raise EvaluationError("There is nothing to test on. Name a folder that holds mail.")
    return [Split(np.arange(0), np.arange(count), 0)]


def _check_both_labels(is_spam: Flags) -> None:
    if not smaller_class(is_spam):
        raise EvaluationError(
            f"Found no {'legitimate mail' if is_spam.any() else 'spam'} to train and test on. "
            "Add some with --ham or --spam, or test a fixed model with --model DIR."
        )


def _split(tested: Flags, is_spam: Flags, seed: int, advice: str) -> Split:
    if not smaller_class(is_spam[tested]) or not smaller_class(is_spam[~tested]):
        raise EvaluationError(f"There are too few different examples of one label {advice}, or give more.")
    return Split(np.flatnonzero(~tested), np.flatnonzero(tested), seed)
