"""`cnn-cbam-svm`: a CNN with attention sums a picture up in 128 numbers, and an SVM judges those."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from mailguard.arrays import Floats, probability
from mailguard.bundle import Part
from mailguard.inference import Network
from mailguard.message import Message
from mailguard.pictures import PictureError, frames
from mailguard.svm import svm_margins

SIDE = 128


def network_input(pictures: Sequence[Image.Image]) -> Floats:
    return np.stack([np.asarray(picture) for picture in pictures]).astype(np.float32) / 255


class CnnCbamSvm:
    def __init__(self, part: Part) -> None:
        assert part.network
        self.embed = Network(part.network, batch=1)
        self._part = part

    def applies(self, message: Message) -> bool:
        return bool(message.pictures)

    def margins(self, messages: Sequence[Message]) -> Floats:
        """A message is as spam-like as its worst picture, so that adding a harmless one hides nothing."""
        return np.array([max(self._picture_margins(message).values(), default=np.nan) for message in messages])

    def evidence(self, message: Message) -> list[tuple[str, float]]:
        odds = {n: self._part.calibration.apply(np.array(m)) for n, m in self._picture_margins(message).items()}
        return [(f"picture {number} scores {probability(odd):.3f}", float(odd)) for number, odd in odds.items()]

    def _picture_margins(self, message: Message) -> dict[int, float]:
        found = {}
        for number, picture in enumerate(message.pictures, start=1):
            with suppress(PictureError):
                if shown := frames(picture, SIDE):
                    found[number] = float(self.judge(self.embed(network_input(shown))).max())
        return found

    def judge(self, embeddings: Floats) -> Floats:
        return svm_margins(self._part, embeddings)


load = CnnCbamSvm
