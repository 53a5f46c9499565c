"""`mobilenet-svm`: a network that was trained on ImageNet sums a picture up, and an SVM judges that."""

import hashlib
from collections import OrderedDict

from mailguard.arrays import Floats
from mailguard.bundle import Part
from mailguard.detectors.cnn_cbam_svm import CnnCbamSvm

# The network is the same in every fold of an evaluation, so its answers are kept: 5 kB a frame.
_MOST_REMEMBERED = 10_000
_remembered: OrderedDict[tuple[int, bytes], Floats] = OrderedDict()


class PretrainedSvm(CnnCbamSvm):
    """It gets the same pixels as the method that it is the baseline of."""

    def __init__(self, part: Part) -> None:
        super().__init__(part)
        self._network_key = hash(part.network)

    def features(self, picture: bytes) -> Floats:
        key = (self._network_key, hashlib.sha256(picture).digest())
        if key not in _remembered:
            _remembered[key] = super().features(picture)
            if len(_remembered) > _MOST_REMEMBERED:
                _remembered.popitem(last=False)
        return _remembered[key]


load = PretrainedSvm
