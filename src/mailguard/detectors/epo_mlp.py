"""`epo-mlp`: a small perceptron on those of Spambase's features that a search has kept."""

import numpy as np

from mailguard.arrays import Floats
from mailguard.detectors.spambase_detector import SpambaseDetector

HIDDEN = (5, 5)


class Perceptron(SpambaseDetector):
    def judge(self, inputs: Floats) -> Floats:
        arrays = self.part.arrays
        flow = (inputs - arrays["mean"]) / arrays["spread"]
        for layer in range(len(HIDDEN) + 1):
            flow = (np.tanh(flow) if layer else flow) @ arrays[f"weights{layer}"] + arrays[f"bias{layer}"]
        return np.asarray(flow[:, 0])


load = Perceptron
