"""Array types and the two conversions between log-odds and probabilities."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]


def probability(log_odds: ArrayLike) -> Floats:
    """The logistic function. NaN, which stands for "no opinion", stays NaN."""
    return np.asarray(1 / (1 + np.exp(-np.clip(np.asarray(log_odds, dtype=np.float64), -700, 700))))


def log_odds(chance: float) -> float:
    return float(np.log(chance / (1 - chance)))
