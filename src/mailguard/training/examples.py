"""What trainers are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.message import Message
from mailguard.sources.mail import Place
from mailguard.training.progress import Progress, Record, unrecorded, unreported


@dataclass(frozen=True)
class Example:
    message: Message
    is_spam: bool
    weight: float = 1.0
    place: Place | None = None


@dataclass(frozen=True)
class Run:
    """The settings of one training."""

    seed: int = 0
    progress: Progress = unreported
    record: Record = unrecorded
    epochs: int | None = None
    """Passes of a network over its data, instead of the method's own number."""
    weights: Path | None = None
    """A folder with a pretrained network, instead of Hugging Face."""


def labels_of(examples: Sequence[Example]) -> Flags:
    return np.array([example.is_spam for example in examples], dtype=bool)


def weights_of(examples: Sequence[Example]) -> Floats:
    return np.array([example.weight for example in examples], dtype=np.float64)


def smaller_class(is_spam: Flags) -> int:
    return int(min(is_spam.sum(), (~is_spam).sum()))


def balanced(is_spam: Flags, weights: Floats) -> Floats:
    """Weights under which both classes total the smaller one's effective size: weighting up adds no evidence."""
    ham, spam = weights[~is_spam], weights[is_spam]
    size = min(some.sum() ** 2 / (some**2).sum() if some.size else 0 for some in (ham, spam))
    return np.asarray(weights / np.where(is_spam, spam.sum(), ham.sum()) * size)


def select(examples: Sequence[Example], wanted: Flags) -> list[Example]:
    return list(compress(examples, wanted))
