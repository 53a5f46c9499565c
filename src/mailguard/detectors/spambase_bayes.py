"""`spambase-bayes`: Gaussian naive Bayes on all of Spambase's features."""

import numpy as np

from mailguard.arrays import Floats
from mailguard.detectors.spambase_detector import SpambaseDetector


class SpambaseBayes(SpambaseDetector):
    def judge(self, inputs: Floats) -> Floats:
        """Its log-odds run into the millions; arcsinh keeps their sign and order and lets them be calibrated."""
        means, variances, priors = (self.part.arrays[name] for name in ("means", "variances", "priors"))
        surprise = ((inputs[:, None] - means) ** 2 / variances + np.log(variances)).sum(axis=2) / 2
        ham, spam = (np.log(priors) - surprise).T
        return np.asarray(np.arcsinh(spam - ham))


load = SpambaseBayes
