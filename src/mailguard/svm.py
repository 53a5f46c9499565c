"""Running a stored SVM without scikit-learn."""

import numpy as np

from mailguard.arrays import Floats
from mailguard.bundle import Part


def svm_margins(part: Part, features: Floats) -> Floats:
    """The decision function of an SVM with a Gaussian kernel."""
    arrays, settings = part.arrays, part.settings
    distances = squared_distances((features - arrays["mean"]) / arrays["spread"], arrays["support"])
    return np.asarray(np.exp(-settings["gamma"] * distances) @ arrays["coefficients"] + settings["intercept"])


def squared_distances(points: Floats, others: Floats) -> Floats:
    return np.asarray((points**2).sum(1)[:, None] - 2 * points @ others.T + (others**2).sum(1))
