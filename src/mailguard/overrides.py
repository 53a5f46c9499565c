"""Where the user's word counts for more than the model's: corrections, lists and correspondents."""

from dataclasses import dataclass

import numpy as np

from mailguard.authentication import Authentication, authentication
from mailguard.config import Config
from mailguard.domains import domain_of
from mailguard.fusion import Decision
from mailguard.learning import Lessons
from mailguard.message import Message
from mailguard.similarity import resemblance, sketch

# How far past a cut-off, in log-odds, a ruling puts a message.
_CLEARANCE = 4.0
# A correction pulls nothing below the first share of common wording, and fully from the second.
_SIMILAR_FROM, _SIMILAR_FULLY = 0.2, 0.55


@dataclass(frozen=True)
class Ruling:
    """Pulls a message's log-odds to one side, all the way at a `strength` of one."""

    is_spam: bool
    reason: str
    strength: float = 1.0

    def apply(self, log_odds: float, decision: Decision) -> float:
        if self.is_spam:
            return log_odds + self.strength * max(decision.spam_from + _CLEARANCE - log_odds, 0)
        return log_odds + self.strength * min(decision.unsure_from - _CLEARANCE - log_odds, 0)


class Overrides:
    def __init__(self, lessons: Lessons | None = None, config: Config | None = None) -> None:
        self._lessons = lessons or Lessons()
        self._config = config or Config()
        self._is_spam = list(self._lessons.labels.values())

    def ruling(self, message: Message) -> Ruling | None:
        """The most specific thing that the user has said about this message, if anything."""
        labels = self._lessons.labels
        if labels and (is_spam := labels.get(message.fingerprint)) is not None:
            return Ruling(is_spam, f"you marked this message as {'spam' if is_spam else 'legitimate'}")
        return self._by_sender(message) or (self._by_resemblance(message) if labels else None)

    def _by_sender(self, message: Message) -> Ruling | None:
        allow, block, address = self._config.allow, self._config.block, message.sender_address
        if address in self._lessons.correspondents and address not in block and not _forged(message):
            return Ruling(False, f"you have written to {address}")
        if allow or block:
            labels = domain_of(address).split(".")
            for entry in (address, *(".".join(labels[start:]) for start in range(len(labels)))):
                if entry in allow:
                    return None if _forged(message) else Ruling(False, f"{entry} is on your allow list")
                if entry in block:
                    return Ruling(True, f"{entry} is on your block list")
        return None

    def _by_resemblance(self, message: Message) -> Ruling | None:
        shares = resemblance(sketch(message), self._lessons.sketches)
        nearest = int(shares.argmax())
        strength = float(np.interp(shares[nearest], (_SIMILAR_FROM, _SIMILAR_FULLY), (0, 1)))
        is_spam = self._is_spam[nearest]
        if not strength:
            return None
        # Phishing copies real mail word for word, so neither may vouch for the other across senders.
        if domain_of(self._lessons.senders[nearest]) != domain_of(message.sender_address):
            if not is_spam or authentication(message) is Authentication.CONFIRMED:
                strength = min(strength, 0.5)
        elif not is_spam and _forged(message):
            return None
        label = "spam" if is_spam else "legitimate"
        return Ruling(is_spam, f"it shares {shares[nearest]:.0%} of its wording with mail you marked {label}", strength)


def _forged(message: Message) -> bool:
    return authentication(message) is Authentication.FORGED
