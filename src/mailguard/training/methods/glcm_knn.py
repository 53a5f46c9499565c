"""Training `glcm-knn`: scaling each texture feature to 0..1, and keeping all pictures' features."""

from collections.abc import Sequence

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.bundle import Part
from mailguard.fusion import Calibration
from mailguard.texture import texture_features
from mailguard.training import picture_features
from mailguard.training.examples import Example, Run, smaller_class

COSTLY = True
NEEDS = picture_features.NEEDS
VOTE = None

NEIGHBOURS = 20


def fit(examples: Sequence[Example], run: Run, base: Part | None) -> Part | None:
    return picture_features.fit_on_pictures(examples, run, texture_features, _remember) or base


def _remember(features: Floats, is_spam: Flags) -> Part:
    lowest, extent = features.min(axis=0), np.maximum(np.ptp(features, axis=0), 1e-9)
    return Part(
        # With more neighbours than a class has members, it could hardly win a vote.
        settings={"neighbours": min(NEIGHBOURS, smaller_class(is_spam))},
        arrays={"lowest": lowest, "range": extent, "points": (features - lowest) / extent, "is_spam": is_spam},
        calibration=Calibration(slope=3.0),
    )
