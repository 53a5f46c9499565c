"""Training the CNN-CBAM on pictures."""

from pathlib import Path
from typing import Any

import numpy as np

from mailguard.arrays import Floats
from mailguard.detectors.cnn_cbam_svm import SIDE, network_input
from mailguard.training import networks
from mailguard.training.backend import keras
from mailguard.training.descent import descend
from mailguard.training.examples import Run
from mailguard.training.muon import ConvolutionMuon
from mailguard.training.picture_variation import Draw, draw_balanced
from mailguard.training.whitening import whitening_weights

# The network pools globally, so it can learn from windows, at a quarter of the cost, and meet whole pictures last.
WINDOW_SHARE, WINDOW_SIDE = 0.85, 64
WINDOW_BATCH, WHOLE_BATCH = 16, 8
LEARNING_RATE = 0.002
MIN_STEPS = 40
PICTURES_FOR_WHITENING = 256


def train_embedding(draw: Draw, *, pictures_shown: int, run: Run, checkpoint: Path | None = None) -> Any:
    """Train on balanced batches, and return the network from pixels to the pooled vector."""
    steps = max(int(pictures_shown / (WINDOW_SHARE * WINDOW_BATCH + (1 - WINDOW_SHARE) * WHOLE_BATCH)), MIN_STEPS)

    def batch(step: int) -> tuple[Floats, Floats]:
        random, in_windows = np.random.default_rng([run.seed, step]), step < WINDOW_SHARE * steps
        pictures, is_spam = draw_balanced(draw, WINDOW_BATCH if in_windows else WHOLE_BATCH, random)
        pixels = network_input(pictures)
        if in_windows:
            pixels = np.stack([_busier_window(picture, random) for picture in pixels])
        return pixels, is_spam.astype(np.float32)

    keras.utils.set_random_seed(run.seed)
    trained = networks.cnn_cbam(None)
    first = next(layer for layer in trained.layers if layer.weights)
    samples, _ = draw_balanced(draw, PICTURES_FOR_WHITENING, np.random.default_rng(run.seed))
    first.set_weights(whitening_weights(network_input(samples), tuple(first.kernel.shape)))
    descend(
        trained,
        batch,
        steps=steps,
        stage="Training cnn-cbam-svm",
        progress=run.progress,
        optimiser=ConvolutionMuon,
        learning_rate=LEARNING_RATE,
        checkpoint=checkpoint,
        record=run.record,
    )
    fixed = networks.cnn_cbam(SIDE)
    fixed.set_weights(trained.get_weights())
    return keras.Model(fixed.input, fixed.get_layer(networks.EMBEDDING).output)


def _busier_window(pixels: Floats, random: np.random.Generator) -> Floats:
    """The busier of two random windows: an empty margin says nothing about the label."""
    corners = random.integers(SIDE - WINDOW_SIDE + 1, size=(2, 2))
    windows = [pixels[top : top + WINDOW_SIDE, left : left + WINDOW_SIDE] for top, left in corners]
    return max(windows, key=lambda window: float(np.abs(np.diff(window, axis=1)).mean()))
