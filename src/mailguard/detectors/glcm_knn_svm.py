"""`glcm-knn-svm`: where the pictures that are nearest in texture disagree, an SVM fitted on just those decides."""

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.detectors.glcm_knn import GlcmKnn

# At the usual cost of 1, an SVM on twenty points mostly repeats their majority.
LOCAL_COST = 10.0
UNANIMOUS = 2.0


class GlcmKnnSvm(GlcmKnn):
    def decide(self, point: Floats, neighbours: Floats, is_spam: Flags) -> float:
        if is_spam.all() or not is_spam.any():
            return UNANIMOUS if is_spam[0] else -UNANIMOUS
        from sklearn.svm import SVC

        # Centred, so that the kernel's width follows the size of the neighbourhood.
        centre = neighbours.mean(axis=0)
        [margin] = SVC(C=LOCAL_COST).fit(neighbours - centre, is_spam).decision_function([point - centre])
        return float(np.clip(margin, -UNANIMOUS, UNANIMOUS))


load = GlcmKnnSvm
