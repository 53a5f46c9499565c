"""How a model does on labelled mail."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mailguard.arrays import Flags
from mailguard.bundle import Bundle
from mailguard.fusion import Verdict
from mailguard.scanner import Judgement, Scanner
from mailguard.training.examples import Example, labels_of

# One lost legitimate message weighs as much as this many missed spams.
LOSS_COST = 20
_ENOUGH_TO_RANK = 5


@dataclass(frozen=True)
class Tally:
    ham: int
    lost: int
    spam: int
    caught: int
    unsure: int
    auc: float | None

    @property
    def cost(self) -> int:
        return LOSS_COST * self.lost + self.spam - self.caught

    @property
    def accuracy(self) -> float:
        return (self.ham - self.lost + self.caught) / max(self.ham + self.spam, 1)


def tally(bundle: Bundle, examples: Sequence[Example]) -> Tally:
    return count_up(Scanner(bundle).judge([example.message for example in examples]), labels_of(examples))


def count_up(judgements: Sequence[Judgement], is_spam: Flags) -> Tally:
    scores = np.array([judgement.score for judgement in judgements], dtype=float)
    flagged = np.array([judgement.verdict is Verdict.SPAM for judgement in judgements], dtype=bool)
    ham, spam = scores[~is_spam], scores[is_spam]
    can_rank = min(len(ham), len(spam)) >= _ENOUGH_TO_RANK
    return Tally(
        ham=len(ham),
        lost=int(flagged[~is_spam].sum()),
        spam=len(spam),
        caught=int(flagged[is_spam].sum()),
        unsure=sum(judgement.verdict is Verdict.UNSURE for judgement in judgements),
        auc=float(np.sign(spam[:, None] - ham).mean() + 1) / 2 if can_rank else None,
    )
