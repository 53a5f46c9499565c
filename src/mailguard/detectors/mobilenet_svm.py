"""`mobilenet-svm`: a network that was trained on ImageNet sums a picture up, and an SVM judges that."""

from mailguard.arrays import Floats
from mailguard.detectors.cnn_cbam_svm import CnnCbamSvm
from mailguard.picture_memory import remembered


class PretrainedSvm(CnnCbamSvm):
    """It gets the same pixels as the method that it is the baseline of."""

    def features(self, picture: bytes) -> Floats:
        return remembered(hash(self.part.network), super().features, picture)


load = PretrainedSvm
