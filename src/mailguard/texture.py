"""The texture of a picture: statistics of its grey-level co-occurrence matrices (Zamil, Ali and Naser 2019)."""

import numpy as np

from mailguard.arrays import Floats
from mailguard.picture_memory import remembered
from mailguard.pictures import frames

SIDE = 65
_LEVELS = 256


def texture_features(picture: bytes) -> Floats:
    """For each frame, twelve statistics in each of three directions."""
    return remembered("texture", _measure, picture)


def _measure(picture: bytes) -> Floats:
    # Pillow's grey has the weights of ITU-R 601, of which the paper's .144 for blue is a misprint.
    return np.array([grey_features(np.asarray(frame.convert("L"), dtype=float)) for frame in frames(picture, SIDE)])


def grey_features(grey: Floats) -> list[float]:
    at_0, at_90, at_135 = (grey[:, :-1], grey[:, 1:]), (grey[1:], grey[:-1]), (grey[1:, 1:], grey[:-1, :-1])
    return [value for pixels, neighbours in (at_0, at_90, at_135) for value in _statistics(pixels, neighbours)]


def _statistics(pixels: Floats, neighbours: Floats) -> list[float]:
    """The paper's Table 1, in its order. A sum over the matrix is a mean over the pairs, of which there are fewer."""
    shares = np.unique(pixels * _LEVELS + neighbours, return_counts=True)[1] / pixels.size
    gaps = np.abs(pixels - neighbours)
    variances = np.array([pixels.var(), neighbours.var()])
    energy, entropy = shares @ shares, -shares @ np.log2(shares)
    contrast, homogeneity, dissimilarity = (gaps**2).mean(), (1 / (1 + gaps**2)).mean(), gaps.mean()
    moments = [pixels.mean(), neighbours.mean(), *variances, *np.sqrt(variances)]
    return list(map(float, [energy, entropy, contrast, homogeneity, dissimilarity, *moments, shares.max()]))
