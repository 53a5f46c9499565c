"""Starting weights for a network's first convolution."""

import numpy as np

from mailguard.arrays import Floats

# About one step of 255, squared. It keeps rounding noise, and directions that grey pictures lack, from being blown up.
_NOISE_VARIANCE = 2e-5
_SPREAD = 0.7
_PATCH_SPACING = 7


def whitening_weights(pixels: Floats, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """A kernel of that `shape` and its bias, whose outputs on `pixels` are centred and equally strong.

    Neighbouring pixels are nearly equal, so random filters all measure brightness and colour. A network then spends
    most of a short training on finding the faint edges that give overlaid text away.
    """
    *patch, filters = shape
    windows = np.lib.stride_tricks.sliding_window_view(pixels, tuple(patch), axis=(1, 2, 3))
    patches = windows[:, ::_PATCH_SPACING, ::_PATCH_SPACING].reshape(-1, np.prod(patch)).astype(np.float64)
    variances, directions = np.linalg.eigh(np.cov(patches.T))
    kernel = _SPREAD * directions / np.sqrt(variances + _NOISE_VARIANCE)
    # The spare filters keep what the activation flattens in the strongest directions.
    kernel = np.hstack([kernel, -kernel[:, len(kernel) - filters :]])
    return kernel.reshape(shape), -patches.mean(axis=0) @ kernel
