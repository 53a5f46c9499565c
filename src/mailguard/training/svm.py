"""Fitting the SVM that several methods end in."""

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.bundle import Part
from mailguard.fusion import Calibration


def svm_part(features: Floats, is_spam: Flags, *, cost: float = 1.0, one_scale: bool = False) -> Part:
    """A Gaussian kernel on standardised features, stored as `mailguard.svm.svm_margins` reads it.

    `one_scale` is for features that are mostly zero: scaled by itself, a rare one would outweigh all the others.
    """
    from sklearn.svm import SVC

    mean = features.mean(axis=0)
    spread = (features - mean).std(axis=None if one_scale else 0, keepdims=True)[0]
    spread[spread < 1e-6] = 1
    gamma = 1 / features.shape[1]
    svm = SVC(C=cost, gamma=gamma, class_weight="balanced").fit((features - mean) / spread, is_spam)
    arrays = {"mean": mean, "spread": spread, "support": svm.support_vectors_, "coefficients": svm.dual_coef_[0]}
    return Part(
        settings={"gamma": gamma, "intercept": float(svm.intercept_[0])},
        arrays={name: array.astype(np.float32) for name, array in arrays.items()},
        calibration=Calibration(slope=3.0),
    )
