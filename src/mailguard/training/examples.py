"""What trainers are given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.message import Message
from mailguard.training.progress import Progress, unreported


@dataclass(frozen=True)
class Example:
    message: Message
    is_spam: bool
    weight: float = 1.0


@dataclass(frozen=True)
class Run:
    """The settings of one training."""

    seed: int = 0
    progress: Progress = unreported


def labels_of(examples: Sequence[Example]) -> Flags:
    return np.array([example.is_spam for example in examples], dtype=bool)


def weights_of(examples: Sequence[Example]) -> Floats:
    return np.array([example.weight for example in examples], dtype=np.float64)


def smaller_class(is_spam: Flags) -> int:
    return int(min(is_spam.sum(), (~is_spam).sum()))


def balanced(is_spam: Flags, weights: Floats | None = None) -> Floats:
    """Weights with a mean of one, under which ham and spam count the same."""
    weights = np.ones(len(is_spam)) if weights is None else weights
    evened = weights / np.where(is_spam, weights[is_spam].sum(), weights[~is_spam].sum())
    return np.asarray(evened / evened.mean())
