"""Training `ngram`: a linear SVM on features scaled by their naive-Bayes log-ratio (Wang and Manning 2012)."""

from collections.abc import Sequence

import numpy as np

from mailguard.arrays import Flags, Floats, Indices
from mailguard.bundle import Part
from mailguard.detectors.ngram import BUCKETS, FIELDS, buckets, feature_value
from mailguard.fusion import Calibration, Vote
from mailguard.training.examples import Example, Run, labels_of, smaller_class, weights_of

MIN_EACH = 3
COSTLY = False
NEEDS = f"{MIN_EACH} legitimate and {MIN_EACH} spam messages"
VOTE: Vote | None = Vote(weight=1.0, lowest=-30, highest=30)

COST = 5.0
PASSES = 8
# With fewer counter-examples, the headers that all of a user's mail shares would be learned as one class's.
MIN_EACH_FOR_HEADERS = 10
_SMOOTHING = 0.2


def fit(examples: Sequence[Example], run: Run, base: Part | None) -> Part | None:
    examples = [example for example in examples if example.message.subject or example.message.text]
    is_spam, importance = labels_of(examples), weights_of(examples)
    if not examples or (base is None and smaller_class(is_spam) < MIN_EACH):
        return base
    has_headers = np.array([bool(example.message.headers) for example in examples])
    fields = list(FIELDS) if smaller_class(is_spam[has_headers]) >= MIN_EACH_FOR_HEADERS else ["wording"]
    found = [[buckets(FIELDS[field](example.message)) for field in fields] for example in examples]
    rows = [np.concatenate([some + place * BUCKETS for place, some in enumerate(row)]) for row in found]
    values = [np.repeat([feature_value(len(some)) for some in row], [len(some) for some in row]) for row in found]

    weights = np.zeros(len(fields) * BUCKETS, dtype=np.float32)
    if base:
        weights[:BUCKETS] = base.arrays["wording"]
    if base and smaller_class(is_spam) < MIN_EACH_FOR_HEADERS:
        relevance = base.arrays["relevance"].astype(np.float32)
    else:
        relevance = _relevance(rows, is_spam, importance, len(weights))
    _descend(weights, rows, values, relevance**2, is_spam, importance, run.seed)

    arrays = dict(zip(fields, np.split(weights.astype(np.float16), len(fields)), strict=True))
    calibration = base.calibration if base else Calibration(slope=5.0)
    return Part(arrays=arrays | {"relevance": relevance[:BUCKETS].astype(np.float16)}, calibration=calibration)


def _relevance(rows: list[Indices], is_spam: Flags, importance: Floats, size: int) -> Floats:
    """How unevenly each bucket is spread over ham and spam."""
    counts = np.zeros((2, size), dtype=np.float32)
    for row, label, weight in zip(rows, is_spam, importance, strict=True):
        counts[int(label), row] += weight
    totals = counts.sum(axis=1, keepdims=True)
    # Smoothing in proportion keeps a bucket's relevance from depending on which class is the larger.
    shares = counts / totals + _SMOOTHING / totals.min()
    return np.asarray(np.abs(np.log(shares[1] / shares[0])))


def _descend(
    weights: Floats,
    rows: list[Indices],
    values: list[Floats],
    gain: Floats,
    is_spam: Flags,
    importance: Floats,
    seed: int,
) -> None:
    """Dual coordinate descent on the squared hinge loss (Hsieh et al. 2008), in place.

    Unlike scikit-learn's solver it stays close to the weights that it starts from, and needs only one class.
    """
    slack = 1 / (2 * COST * importance)
    curvature = slack + [gain.take(row) @ value**2 for row, value in zip(rows, values, strict=True)]
    sign, dual = np.where(is_spam, 1.0, -1.0), np.zeros(len(rows))
    random = np.random.default_rng(seed)
    for _ in range(PASSES):
        for index in random.permutation(len(rows)):
            row, value = rows[index], values[index]
            gradient = sign[index] * (weights.take(row) @ value) - 1 + slack[index] * dual[index]
            if step := max(-gradient / curvature[index], -dual[index]):
                dual[index] += step
                weights[row] += step * sign[index] * gain.take(row) * value
