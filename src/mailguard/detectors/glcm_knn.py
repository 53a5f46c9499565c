"""`glcm-knn`: the pictures that are nearest in texture vote."""

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.detectors.picture_detector import PictureDetector
from mailguard.svm import squared_distances
from mailguard.texture import texture_features


class GlcmKnn(PictureDetector):
    def features(self, picture: bytes) -> Floats:
        return texture_features(picture)

    def judge(self, features: Floats) -> Floats:
        arrays = self.part.arrays
        points = (features - arrays["lowest"]) / arrays["range"]
        nearest = np.argsort(squared_distances(points, arrays["points"]), kind="stable")
        return np.array(
            [
                self.decide(point, arrays["points"][rows], arrays["is_spam"][rows])
                for point, rows in zip(points, nearest[:, : self.part.settings["neighbours"]], strict=True)
            ]
        )

    def decide(self, point: Floats, neighbours: Floats, is_spam: Flags) -> float:
        return float(2 * is_spam.mean() - 1)


load = GlcmKnn
