"""Training on pictures whose features are fixed, so that only a classifier has to be fitted."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from mailguard.arrays import Flags, Floats
from mailguard.bundle import Part
from mailguard.message import Message
from mailguard.pictures import PictureError, frames
from mailguard.training.examples import Example, Run, labels_of, smaller_class

MIN_EACH = 5
NEEDS = "10 legitimate and 10 spam pictures"


def has_enough(examples: Sequence[Example]) -> bool:
    return smaller_class(labels_of([example for example in examples if example.message.pictures])) >= MIN_EACH


def main_picture(message: Message, side: int) -> Image.Image | None:
    """The largest one, the only one that a message's label is sure to fit."""
    with suppress(PictureError):
        if message.pictures and (shown := frames(max(message.pictures, key=len), side)):
            return shown[-1]
    return None


def fit_on_pictures(
    examples: Sequence[Example],
    run: Run,
    features: Callable[[bytes], Floats],
    classifier: Callable[[Floats, Flags], Part],
) -> Part | None:
    """Each message gives its largest picture. None if too few have one."""
    rows, labels = [], []
    examples = [example for example in examples if example.message.pictures]
    for done, example in enumerate(examples, start=1):
        run.progress("Measuring pictures", done, len(examples))
        with suppress(PictureError):
            if len(measured := features(max(example.message.pictures, key=len))):
                rows.append(measured[-1])
                labels.append(example.is_spam)
    is_spam = np.array(labels, dtype=bool)
    return classifier(np.array(rows), is_spam) if smaller_class(is_spam) >= MIN_EACH else None
