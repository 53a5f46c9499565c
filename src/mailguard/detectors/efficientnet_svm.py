"""`efficientnet-svm`: as `mobilenet-svm`, with EfficientNetV2-M for a network."""

from mailguard.detectors.mobilenet_svm import PretrainedSvm

load = PretrainedSvm
