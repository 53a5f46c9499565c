"""Training the CNN-CBAM on pictures."""

from pathlib import Path
from typing import Any

import numpy as np

from mailguard.arrays import Floats
from mailguard.detectors.cnn_cbam_svm import SIDE, network_input
from mailguard.training import networks
from mailguard.training.backend import keras
from mailguard.training.descent import descend
from mailguard.training.picture_variation import Draw
from mailguard.training.progress import Progress, Record, unrecorded

BATCH = 16
# The network pools globally, so it can learn from windows at a quarter of the cost and meet whole pictures last.
WINDOW = SIDE // 2
WHOLE_SHARE = 0.1


def train_embedding(
    draw: Draw,
    *,
    steps: int,
    seed: int,
    progress: Progress,
    checkpoint: Path | None = None,
    record: Record = unrecorded,
) -> Any:
    """Train on `steps` balanced batches, and return the network from pixels to the pooled vector."""
    keras.utils.set_random_seed(seed)
    is_spam = np.arange(BATCH) % 2 == 1

    def batch(step: int) -> tuple[Floats, Floats]:
        random = np.random.default_rng([seed, step])
        pixels = network_input([draw(bool(label), random) for label in is_spam])
        if step < steps * (1 - WHOLE_SHARE):
            pixels = np.stack([_busier_window(picture, random) for picture in pixels])
        return pixels, is_spam.astype(np.float32)

    trained = networks.cnn_cbam(None)
    descend(
        trained,
        batch,
        steps=steps,
        stage="Training cnn-cbam-svm",
        progress=progress,
        checkpoint=checkpoint,
        record=record,
    )
    fixed = networks.cnn_cbam(SIDE)
    fixed.set_weights(trained.get_weights())
    return keras.Model(fixed.input, fixed.get_layer(networks.EMBEDDING).output)


def _busier_window(pixels: Floats, random: np.random.Generator) -> Floats:
    """The busier of two random windows: an empty margin says nothing about the label."""
    corners = random.integers(SIDE - WINDOW + 1, size=(2, 2))
    windows = [pixels[top : top + WINDOW, left : left + WINDOW] for top, left in corners]
    return max(windows, key=lambda window: float(np.abs(np.diff(window, axis=1)).mean()))
