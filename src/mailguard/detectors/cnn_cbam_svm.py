"""`cnn-cbam-svm`: a CNN with attention sums a picture up in 128 numbers, and an SVM judges those."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from mailguard.arrays import Floats
from mailguard.bundle import Part
from mailguard.detectors.picture_detector import PictureDetector
from mailguard.inference import Network
from mailguard.picture_memory import remembered
from mailguard.pictures import frames
from mailguard.svm import svm_margins

SIDE = 128


def network_input(pictures: Sequence[Image.Image]) -> Floats:
    return np.stack([np.asarray(picture) for picture in pictures]).astype(np.float32) / 255


class CnnCbamSvm(PictureDetector):
    def __init__(self, part: Part) -> None:
        super().__init__(part)
        assert part.network
        self.embed = Network(part.network, batch=1)

    def features(self, picture: bytes) -> Floats:
        return remembered(hash(self.part.network), self._pooled, picture)

    def _pooled(self, picture: bytes) -> Floats:
        shown = frames(picture, SIDE)
        return self.embed(network_input(shown)) if shown else np.empty(0)

    def judge(self, features: Floats) -> Floats:
        return svm_margins(self.part, features)


load = CnnCbamSvm
