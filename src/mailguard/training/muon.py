"""The Muon optimiser for convolutions, which Keras's own leaves to Adam."""

from typing import Any

from mailguard.training.backend import keras

_COLOURS = 3
# Brings a step to the size that Adam's have, so that both share one learning rate.
_STEP_SIZE = 0.2


class ConvolutionMuon(keras.optimizers.Muon):  # type: ignore[misc]
    """Orthogonalises the steps of kernels that read many channels. All other weights take Adam's steps."""

    def __init__(self, learning_rate: Any, **options: Any) -> None:
        super().__init__(
            learning_rate, momentum=0.9, rms_rate=None, weight_decay=None, adam_weight_decay=None, **options
        )

    def _should_use_adamw(self, variable: Any) -> bool:
        return len(variable.shape) != 4 or variable.shape[2] <= _COLOURS

    def zeropower_via_newtonschulz5(self, kernel: Any, steps: int) -> Any:
        matrix = keras.ops.reshape(kernel, (-1, kernel.shape[-1]))
        step = super().zeropower_via_newtonschulz5(matrix, steps) * _STEP_SIZE * matrix.shape[0] ** 0.5
        return keras.ops.reshape(step, kernel.shape)
