"""Random variations of a picture, so that the network cannot learn a data set's size, crop or compression."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageEnhance

from mailguard.pictures import scale

Draw = Callable[[bool, np.random.Generator], Image.Image]
"""Gives a random, varied picture of the network's size: spam if the first argument is true."""


def vary(picture: Image.Image, side: int, random: np.random.Generator) -> Image.Image:
    """Crop, rescale, recolour and recompress `picture`; the result is `side` x `side`."""
    if random.random() < 0.7:
        picture = _crop(picture, random)
    if random.random() < 0.6:
        picture = _recompress(scale(picture, int(random.integers(side, 2 * side))), random)
    picture = scale(picture, side)
    if random.random() < 0.3:
        picture = _swap_colours(picture, random)
    if random.random() < 0.4:
        picture = ImageEnhance.Color(picture).enhance(random.uniform(0.5, 1.4))
        picture = ImageEnhance.Contrast(picture).enhance(random.uniform(0.75, 1.25))
    return picture


def rearrange(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    """Crop, mirror and swap colours in a square picture. Its contrast stays: that can be all that shows an overlay."""
    if random.random() < 0.5:
        picture = scale(_crop(picture, random), picture.width)
    for flip in (Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.FLIP_TOP_BOTTOM):
        if random.random() < 0.5:
            picture = picture.transpose(flip)
    return _swap_colours(picture, random) if random.random() < 0.5 else picture


def lay_over(spam: Image.Image, photo: Image.Image, random: np.random.Generator) -> Image.Image:
    """Put the ink of a spam picture (whatever differs from its background) on a legitimate one."""
    pixels = np.asarray(spam, dtype=np.int16)
    background = np.median(pixels[::8, ::8].reshape(-1, 3), axis=0)
    ink = np.clip(np.abs(pixels - background).max(axis=2) * random.uniform(2, 4), 0, 255)
    page = Image.blend(photo.resize(spam.size), Image.new("RGB", spam.size, "white"), random.uniform(0, 0.5))
    return Image.composite(spam, page, Image.fromarray(ink.astype(np.uint8)))


def _crop(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    width, height = (int(length * random.uniform(0.7, 1)) for length in picture.size)
    left, top = int(random.integers(picture.width - width + 1)), int(random.integers(picture.height - height + 1))
    return picture.crop((left, top, left + width, top + height))


def _swap_colours(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    bands = picture.split()
    return Image.merge("RGB", [bands[index] for index in random.permutation(3)])


def _recompress(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    stored = io.BytesIO()
    if random.random() < 0.5:
        picture.save(stored, "JPEG", quality=int(random.integers(40, 95)))
    else:
        picture.save(stored, "WEBP", quality=int(random.integers(50, 90)), method=0)
    return Image.open(stored).convert("RGB")
