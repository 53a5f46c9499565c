"""A judgement in SpamAssassin's terms: points, rule names, headers and a report."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mailguard.arrays import log_odds
from mailguard.delivery.splice import FLAG, LEVEL, STATUS
from mailguard.fusion import Decision, Verdict
from mailguard.message import parse
from mailguard.scanner import Judgement, Scanner

# SpamAssassin's own threshold. Points are never negative, which Sieve's numeric comparator cannot read, and never
# above 10, where people's old rules start to delete mail.
UNSURE_POINTS, REQUIRED_POINTS, MOST_POINTS = 3.0, 5.0, 10.0
_BANDS = {
    Verdict.HAM: (0.0, UNSURE_POINTS - 0.1),
    Verdict.UNSURE: (UNSURE_POINTS, REQUIRED_POINTS - 0.1),
    Verdict.SPAM: (REQUIRED_POINTS, MOST_POINTS),
}
# How far beyond the cut-offs, in log-odds, the scale ends.
_HAM_REACH, _SPAM_REACH = 4.0, 15.0
_NEARLY_CERTAIN = 1 - 1e-15


@dataclass(frozen=True)
class Rating:
    """Nothing in it comes from the message, so a sender can put no word or line into what we write."""

    judgement: Judgement
    points: float

    @classmethod
    def of(cls, raw: bytes, scanner: Scanner) -> Self:
        [judgement] = scanner.judge([parse(raw)])
        return cls(judgement, points_of(judgement, scanner.decision))

    @property
    def is_spam(self) -> bool:
        return self.judgement.verdict is Verdict.SPAM

    @property
    def rules(self) -> str:
        """No name may contain "yes": some delivery rules look for no more than that."""
        return f"MAILGUARD_{self.judgement.verdict.name}" + (",MAILGUARD_OVERRIDE" if self.judgement.override else "")

    def fields(self) -> dict[str, str]:
        status = f"score={self.points:.1f} required={REQUIRED_POINTS:.1f} tests={self.rules} autolearn=disabled"
        return ({FLAG: "YES"} if self.is_spam else {}) | {
            LEVEL: "*" * int(self.points),
            STATUS: f"{'Yes' if self.is_spam else 'No'}, {status}",
        }

    def report(self) -> str:
        judgement = self.judgement
        lines = [f"mailguard's verdict: {judgement.verdict} ({self.points:.1f} points, {REQUIRED_POINTS:.1f} required)"]
        lines += [f"  {score:.4f}  {method}" for method, score in judgement.scores.items()]
        if judgement.override:
            lines.append("Your corrections, lists or correspondents changed the score.")
        return "\n".join([*lines, "`mailguard explain` gives the reasons.", ""])


def points_of(judgement: Judgement, decision: Decision) -> float:
    """Rises with the score. Each verdict keeps to its own band, whatever the model's cut-offs and the rounding."""
    if judgement.score is None:
        return 0.0
    unsure_from, spam_from = decision.unsure_from, decision.spam_from
    points = np.interp(
        log_odds(float(np.clip(judgement.score, 1 - _NEARLY_CERTAIN, _NEARLY_CERTAIN))),
        (unsure_from - _HAM_REACH, unsure_from, spam_from, spam_from + _SPAM_REACH),
        (0.0, UNSURE_POINTS, REQUIRED_POINTS, MOST_POINTS),
    )
    return round(float(np.clip(points, *_BANDS[judgement.verdict])), 1)
