"""`mobilenet-svm`: a network that was trained on ImageNet sums a picture up, and an SVM judges that.

It gets the same pixels as the method that it is the baseline of.
"""

from mailguard.detectors.cnn_cbam_svm import CnnCbamSvm

load = CnnCbamSvm
