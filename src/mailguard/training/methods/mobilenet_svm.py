"""Training `mobilenet-svm`: only its SVM."""

from mailguard.training import picture_features
from mailguard.training.pretrained import Backbone

COSTLY = True
NEEDS = picture_features.NEEDS
VOTE = None

BACKBONE = Backbone(
    repository="timm/mobilenetv2_100.ra_in1k",
    stem_channels=32,
    strides=(1, 2, 2, 2, 1, 2, 1),
    activation="relu6",
    mean=(0.485, 0.456, 0.406),
    spread=(0.229, 0.224, 0.225),
    epsilon=1e-5,
    pads_as_tensorflow=False,
)
fit = BACKBONE.fit
