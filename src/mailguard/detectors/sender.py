"""`sender`: a weighted sum of facts about whether name, address, links and authentication belong together."""

from collections.abc import Sequence

import numpy as np

from mailguard.arrays import Floats
from mailguard.bundle import Part
from mailguard.message import Message
from mailguard.sender_signals import Signal, signals_of


class Sender:
    def __init__(self, part: Part) -> None:
        self._weights = {signal: part.settings["weights"].get(signal.name, 0.0) for signal in Signal}
        self._intercept: float = part.settings["intercept"]

    def applies(self, message: Message) -> bool:
        """Without a From header there is no sender to judge, and that is no evidence either way."""
        return bool(message.header("from").strip())

    def margins(self, messages: Sequence[Message]) -> Floats:
        return np.array([self._intercept + sum(map(self._weights.__getitem__, signals_of(m))) for m in messages])

    def evidence(self, message: Message) -> list[tuple[str, float]]:
        return [(signal.description, self._weights[signal]) for signal in signals_of(message)]


load = Sender
