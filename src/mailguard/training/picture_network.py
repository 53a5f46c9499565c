"""Training the CNN-CBAM on pictures."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mailguard.arrays import Floats
from mailguard.detectors.cnn_cbam_svm import SIDE, network_input
from mailguard.training.examples import Run
from mailguard.training.picture_variation import Draw

MIN_STEPS = 40


class Stage(NamedTuple):
    """A `share` of the steps, each on `batch` windows that are `side` pixels wide."""

    share: float
    side: int
    batch: int


@dataclass(frozen=True)
class Recipe:
    """The network pools globally, so it can learn from small, cheap windows and meet whole pictures last."""

    stages: tuple[Stage, ...]
    learning_rate: float

    def steps(self, pictures_shown: int) -> int:
        return max(int(pictures_shown / sum(stage.share * stage.batch for stage in self.stages)), MIN_STEPS)

    def stage(self, step: int, steps: int) -> Stage:
        ends = np.cumsum([stage.share for stage in self.stages[:-1]]) * steps
        return self.stages[int((step >= ends).sum())]


LONG_RUN = Recipe((Stage(0.9, 64, 16), Stage(0.1, SIDE, 16)), learning_rate=0.001)
SHORT_RUN = Recipe((Stage(0.5, 32, 32), Stage(0.3, 64, 16), Stage(0.2, SIDE, 8)), learning_rate=0.002)


def train_embedding(draw: Draw, recipe: Recipe, *, steps: int, run: Run, checkpoint: Path | None = None) -> Any:
    """Train on `steps` balanced batches, and return the network from pixels to the pooled vector."""
    from mailguard.training import networks
    from mailguard.training.backend import keras
    from mailguard.training.descent import descend

    def batch(step: int) -> tuple[Floats, Floats]:
        random, stage = np.random.default_rng([run.seed, step]), recipe.stage(step, steps)
        is_spam = np.arange(stage.batch) % 2 == 1
        pixels = network_input([draw(bool(label), random) for label in is_spam])
        if stage.side < SIDE:
            pixels = np.stack([_busier_window(picture, stage.side, random) for picture in pixels])
        return pixels, is_spam.astype(np.float32)

    keras.utils.set_random_seed(run.seed)
    trained = networks.cnn_cbam(None)
    descend(
        trained,
        batch,
        steps=steps,
        stage="Training cnn-cbam-svm",
        progress=run.progress,
        learning_rate=recipe.learning_rate,
        checkpoint=checkpoint,
        record=run.record,
    )
    fixed = networks.cnn_cbam(SIDE)
    fixed.set_weights(trained.get_weights())
    return keras.Model(fixed.input, fixed.get_layer(networks.EMBEDDING).output)


def _busier_window(pixels: Floats, side: int, random: np.random.Generator) -> Floats:
    """The busier of two random windows: an empty margin says nothing about the label."""
    corners = random.integers(SIDE - side + 1, size=(2, 2))
    windows = [pixels[top : top + side, left : left + side] for top, left in corners]
    return max(windows, key=lambda window: float(np.abs(np.diff(window, axis=1)).mean()))
