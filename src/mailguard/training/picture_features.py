"""Training on pictures whose features are fixed, so that only a classifier has to be fitted."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.bundle import Part
from mailguard.pictures import PictureError
from mailguard.training.examples import Example, Run, labels_of, smaller_class

MIN_EACH = 5
NEEDS = "10 legitimate and 10 spam pictures"


def has_enough(examples: Sequence[Example]) -> bool:
    return smaller_class(labels_of([example for example in examples if example.message.pictures])) >= MIN_EACH


def fit_on_pictures(
    examples: Sequence[Example],
    run: Run,
    features: Callable[[bytes], Floats],
    classifier: Callable[[Floats, Flags], Part],
) -> Part | None:
    """Each message gives its largest picture, the only one that its label is sure to fit. None if too few do."""
    rows, labels = [], []
    examples = [example for example in examples if example.message.pictures]
    for done, example in enumerate(examples, start=1):
        run.progress("Measuring pictures", done, len(examples))
        with suppress(PictureError):
            if len(frames := features(max(example.message.pictures, key=len))):
                rows.append(frames[-1])
                labels.append(example.is_spam)
    is_spam = np.array(labels, dtype=bool)
    return classifier(np.array(rows), is_spam) if smaller_class(is_spam) >= MIN_EACH else None
