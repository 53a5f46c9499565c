"""What the picture methods share: from the margins of frames to that of a message."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from mailguard.arrays import Floats, probability
from mailguard.bundle import Part
from mailguard.message import Message
from mailguard.pictures import PictureError


class PictureDetector(ABC):
    def __init__(self, part: Part) -> None:
        self.part = part

    @abstractmethod
    def features(self, picture: bytes) -> Floats:
        """A row for each frame that is scored, if any. Raises `PictureError`."""

    @abstractmethod
    def judge(self, features: Floats) -> Floats:
        """A margin for each row."""

    def applies(self, message: Message) -> bool:
        return bool(message.pictures)

    def margins(self, messages: Sequence[Message]) -> Floats:
        """A message is as spam-like as its worst picture, so that adding a harmless one hides nothing."""
        return np.array([max(self._picture_margins(message).values(), default=np.nan) for message in messages])

    def evidence(self, message: Message) -> list[tuple[str, float]]:
        odds = {n: self.part.calibration.apply(np.array(m)) for n, m in self._picture_margins(message).items()}
        return [(f"picture {number} scores {probability(odd):.3f}", float(odd)) for number, odd in odds.items()]

    def _picture_margins(self, message: Message) -> dict[int, float]:
        found = {}
        for number, picture in enumerate(message.pictures, start=1):
            with suppress(PictureError):
                if len(features := self.features(picture)):
                    found[number] = float(self.judge(features).max())
        return found
