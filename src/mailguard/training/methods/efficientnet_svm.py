"""Training `efficientnet-svm`: only its SVM."""

from mailguard.training import picture_features
from mailguard.training.pretrained import Backbone

COSTLY = True
NEEDS = picture_features.NEEDS
VOTE = None

BACKBONE = Backbone(
    repository="timm/tf_efficientnetv2_m.in21k_ft_in1k",
    stem_channels=24,
    strides=(1, 2, 2, 2, 1, 2, 1),
    activation="silu",
    mean=(0.5, 0.5, 0.5),
    spread=(0.5, 0.5, 0.5),
    epsilon=1e-3,
    pads_as_tensorflow=True,
)
fit = BACKBONE.fit
