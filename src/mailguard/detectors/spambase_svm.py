"""`spambase-svm`: an SVM on all of Spambase's features."""

from mailguard.arrays import Floats
from mailguard.detectors.spambase_detector import SpambaseDetector
from mailguard.svm import svm_margins


class SpambaseSvm(SpambaseDetector):
    def judge(self, inputs: Floats) -> Floats:
        return svm_margins(self.part, inputs)


load = SpambaseSvm
