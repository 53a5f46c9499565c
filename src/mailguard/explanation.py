"""What each detector made of one message."""

from dataclasses import dataclass

import numpy as np

from mailguard.arrays import probability
from mailguard.message import Message
from mailguard.scanner import Scanner

REASONS_A_SIDE = 8


@dataclass(frozen=True)
class Opinion:
    """`share` is what it added to the log-odds; `score` is None for no opinion. Reasons come strongest first."""

    method: str
    score: float | None = None
    share: float = 0.0
    for_spam: tuple[str, ...] = ()
    against: tuple[str, ...] = ()


def opinions(scanner: Scanner, message: Message) -> list[Opinion]:
    found = []
    for name, log_odds in scanner.log_odds([message]).items():
        if name not in scanner.decision.votes:
            continue
        if np.isnan(log_odds[0]):
            found.append(Opinion(name))
            continue
        evidence = sorted(scanner.detectors[name].evidence(message), key=lambda reason: -abs(reason[1]))
        found.append(
            Opinion(
                name,
                score=float(probability(log_odds)[0]),
                share=float(scanner.decision.votes[name].share(log_odds)[0]),
                for_spam=tuple(reason for reason, pull in evidence if pull > 0)[:REASONS_A_SIDE],
                against=tuple(reason for reason, pull in evidence if pull < 0)[:REASONS_A_SIDE],
            )
        )
    return found
