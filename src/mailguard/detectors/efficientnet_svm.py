"""`efficientnet-svm`: as `mobilenet-svm`, with EfficientNetV2-M for a network."""

from mailguard.detectors.cnn_cbam_svm import CnnCbamSvm

load = CnnCbamSvm
