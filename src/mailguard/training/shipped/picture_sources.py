"""Which picture sets teach the shipped network, and how often each is drawn."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mailguard.detectors.cnn_cbam_svm import SIDE
from mailguard.pictures import PictureError, frames, frames_in_shape
from mailguard.training.picture_variation import lay_over, vary
from mailguard.training.shipped.drawn_pictures import page, poster

# Chavda's sets are left out: much of their spam looks like a plain photo, and teaches the network to suspect those.
SPAM_SHARES = {"dredze/spam": 0.8, "annadatha/spam": 0.2}
HAM_SHARES = {
    "dredze/ham": 0.28,
    "ish/ham": 0.12,
    "everyday/mailinglists/ham": 0.35,
    "everyday/charts/ham": 0.09,
    "everyday/receipts/ham": 0.08,
    "everyday/memes/ham": 0.08,
}
LEFT_OUT_SPAM = ("ish/spam",)
LEFT_OUT_HAM = ("everyday/banners/ham", "everyday/logos/ham", "everyday/qr/ham")
LAID_OVER_SHARE = 0.1
DRAWN_SHARE, DRAWN_PICTURES = 0.18, 1600
# The public sets were packed at about this short side, and sharpness must not tell drawn pictures from them.
PACKED_SIDES = (144, 300)
KEPT_PIXELS = 100_000


class PictureSources:
    """The training pictures, kept with room for cropping. None is enlarged: that would blur it, as no scan does."""

    def __init__(self, images: Path, legitimate_texts: Sequence[str]) -> None:
        self.sets = {name: _decode(images / name) for name in SPAM_SHARES | HAM_SHARES}
        random = np.random.default_rng(0)
        usable = np.array([text for text in legitimate_texts if text.isascii()])
        texts = ("\n".join(random.choice(usable, random.integers(1, 6))) for _ in range(DRAWN_PICTURES))
        self.sets["drawn"] = [_drawn(text, self.sets["ish/ham"], random) for text in texts]

    def draw(self, spam: bool, random: np.random.Generator) -> Image.Image:
        if spam and random.random() < LAID_OVER_SHARE:
            picture = lay_over(self._pick("dredze/spam", random), self._pick("ish/ham", random), random)
        elif not spam and random.random() < DRAWN_SHARE:
            picture = self._pick("drawn", random)
        else:
            shares = SPAM_SHARES if spam else HAM_SHARES
            picture = self._pick(random.choice(list(shares), p=list(shares.values())), random)
        return vary(picture, SIDE, random)

    def _pick(self, name: str, random: np.random.Generator) -> Image.Image:
        return self.sets[name][random.integers(len(self.sets[name]))]


def _drawn(text: str, photos: Sequence[Image.Image], random: np.random.Generator) -> Image.Image:
    picture = page(text, random) if random.random() < 0.45 else poster(text, photos, random)
    side = int(random.integers(*PACKED_SIDES))
    return ImageOps.cover(picture, (side, side))


def _decode(folder: Path) -> list[Image.Image]:
    pictures = []
    for path in sorted(folder.iterdir()):
        with suppress(PictureError):
            pictures += frames_in_shape(path.read_bytes(), KEPT_PIXELS)[-1:]
    return pictures


def left_out(images: Path, names: Sequence[str], *, testing: bool) -> list[bytes]:
    """Half of the scorable pictures of sets that the network never saw: one half calibrates, the other tests."""
    pictures = []
    for path in sorted(path for name in names for path in (images / name).iterdir())[testing::2]:
        with suppress(PictureError):
            if frames(content := path.read_bytes(), SIDE):
                pictures.append(content)
    return pictures
