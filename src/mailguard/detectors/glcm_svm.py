"""`glcm-svm`: one SVM on the texture of all pictures."""

from mailguard.arrays import Floats
from mailguard.detectors.picture_detector import PictureDetector
from mailguard.svm import svm_margins
from mailguard.texture import texture_features


class GlcmSvm(PictureDetector):
    def features(self, picture: bytes) -> Floats:
        return texture_features(picture)

    def judge(self, features: Floats) -> Floats:
        return svm_margins(self.part, features)


load = GlcmSvm
