"""The training loop that both networks share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from mailguard.arrays import Floats
from mailguard.training.backend import keras
from mailguard.training.progress import Progress, Record, unrecorded

CHECKPOINT_STEPS = 100
WARM_UP_SHARE = 0.03


def descend(
    network: Any,
    batch: Callable[[int], tuple[Floats, Floats]],
    *,
    steps: int,
    stage: str,
    progress: Progress,
    learning_rate: float,
    optimiser: Callable[..., Any] = keras.optimizers.Adam,
    checkpoint: Path | None = None,
    record: Record = unrecorded,
) -> None:
    """Train on `batch(step)`, which gives inputs and targets.

    The rate decays to nothing, so that the last weights are the ones to keep and no data is spent on choosing an
    epoch. With a `checkpoint` (a name ending in .weights.h5) an interrupted run goes on where it was.
    """
    warm_up = int(steps * WARM_UP_SHARE) + 1
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps, warmup_target=learning_rate, warmup_steps=warm_up)
    stepper = optimiser(rate, global_clipnorm=5.0)
    network.compile(stepper, keras.losses.BinaryCrossentropy(from_logits=True), jit_compile=False)
    stepper.build(network.trainable_variables)
    if checkpoint and checkpoint.exists():
        network.load_weights(checkpoint)
    losses = []
    for step in range(int(stepper.iterations.numpy()), steps):
        inputs, targets = batch(step)
        network.reset_metrics()  # else the loss is a mean over all steps so far
        losses.append(float(network.train_on_batch(inputs, targets.astype(np.float32))))
        progress(stage, step + 1, steps)
        if checkpoint and ((step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps):
            partial = checkpoint.with_name(f"partial-{checkpoint.name}")
            network.save_weights(partial)
            partial.replace(checkpoint)
    record("training loss", "step", losses)
