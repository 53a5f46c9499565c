"""Training `glcm-svm`."""

from collections.abc import Sequence

from mailguard.bundle import Part
from mailguard.texture import texture_features
from mailguard.training import picture_features
from mailguard.training.examples import Example, Run
from mailguard.training.svm import svm_part

COSTLY = True
NEEDS = picture_features.NEEDS
VOTE = None


def fit(examples: Sequence[Example], run: Run, base: Part | None) -> Part | None:
    return picture_features.fit_on_pictures(examples, run, texture_features, svm_part) or base
