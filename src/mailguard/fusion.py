"""From detectors' margins to one log-odds of spam, and from that to a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mailguard.arrays import Floats

FUSED = "fused"


class Verdict(StrEnum):
    HAM = "ham"
    UNSURE = "unsure"
    SPAM = "spam"
    ERROR = "error"


@dataclass(frozen=True)
class Calibration:
    """Turns a detector's margin into log-odds, as if ham and spam were equally common."""

    slope: float = 1.0
    intercept: float = 0.0

    def apply(self, margins: Floats) -> Floats:
        return self.slope * margins + self.intercept


@dataclass(frozen=True)
class Vote:
    """A detector's say. Its log-odds are bounded first, so that one fooled detector cannot outvote the rest."""

    weight: float
    lowest: float
    highest: float

    def share(self, log_odds: Floats) -> Floats:
        """No opinion (NaN) has no share."""
        return self.weight * np.nan_to_num(np.clip(log_odds, self.lowest, self.highest))


@dataclass(frozen=True)
class Decision:
    """How one method judges: whose votes it adds to `bias`, and its two cut-offs in log-odds."""

    votes: Mapping[str, Vote]
    bias: float
    unsure_from: float
    spam_from: float

    def combine(self, log_odds: Mapping[str, Floats]) -> Floats:
        return np.asarray(self.bias + sum(vote.share(log_odds[name]) for name, vote in self.votes.items()))

    def verdict(self, log_odds: float) -> Verdict:
        if log_odds >= self.spam_from:
            return Verdict.SPAM
        return Verdict.UNSURE if log_odds >= self.unsure_from else Verdict.HAM
