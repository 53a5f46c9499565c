"""Random variations of a picture, so that the network cannot learn a data set's size, crop or compression."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageEnhance

from mailguard.arrays import Flags
from mailguard.pictures import scale

Draw = Callable[[bool, np.random.Generator], Image.Image]
"""Gives a random, varied picture of the network's size: spam if the first argument is true."""


def draw_balanced(draw: Draw, count: int, random: np.random.Generator) -> tuple[list[Image.Image], Flags]:
    """As much spam as ham, and which is which."""
    is_spam = np.arange(count) % 2 == 1
    return [draw(bool(label), random) for label in is_spam], is_spam


def vary(picture: Image.Image, side: int, random: np.random.Generator) -> Image.Image:
    """Crop, rescale, recompress, sharpen and recolour `picture`; the result is `side` x `side`."""
    if random.random() < 0.7:
        picture = _crop(picture, random)
    if random.random() < 0.6:
        picture = _recompress(scale(picture, int(random.integers(side, 2 * side))), random)
    picture = scale(picture, side)
    if random.random() < 0.6:  # the sets' ham was shrunk, and is softer than a photo that arrives at its full size
        picture = ImageEnhance.Sharpness(picture).enhance(random.uniform(0.7, 3))
    if random.random() < 0.3:
        picture = _swap_colours(picture, random)
    if random.random() < 0.4:
        picture = ImageEnhance.Color(picture).enhance(random.uniform(0.5, 1.4))
        picture = ImageEnhance.Contrast(picture).enhance(random.uniform(0.75, 1.25))
    return picture


def rearrange(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    """Turn, mirror and recolour a square picture. Sharpness and contrast stay: they can be all that shows spam."""
    for flip in (Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.FLIP_TOP_BOTTOM, Image.Transpose.TRANSPOSE):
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
