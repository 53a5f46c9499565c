"""Hashing every run of four or eight bytes of a text at once."""

import numpy as np
from numpy.typing import NDArray

# Odd constants near 2**n / golden ratio: the product's high bits depend on every byte.
_MIX_32 = np.uint32(0x9E3779B1)
_MIX_64 = np.uint64(0x9E3779B97F4A7C15)


def hash_4_grams(text: bytes) -> NDArray[np.uint32]:
    runs: NDArray[np.uint32] = np.ndarray((max(len(text) - 3, 0),), "<u4", text, strides=(1,))
    return runs * _MIX_32


def hash_8_grams(text: bytes) -> NDArray[np.uint64]:
    runs: NDArray[np.uint64] = np.ndarray((max(len(text) - 7, 0),), "<u8", text, strides=(1,))
    return runs * _MIX_64
