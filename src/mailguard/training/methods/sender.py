"""Training `sender`: one weight a signal, each held to its own direction."""

from collections.abc import Sequence

import numpy as np

from mailguard.authentication import Authentication, authentication
from mailguard.bundle import Part
from mailguard.fusion import Vote
from mailguard.sender_signals import Signal, signals_of
from mailguard.training.examples import Example, Run, balanced, labels_of, smaller_class, weights_of
from mailguard.training.logistic import fit_logistic

MIN_EACH = 10
COSTLY = False
NEEDS = f"{MIN_EACH} legitimate and {MIN_EACH} spam messages with a From header"
VOTE: Vote | None = Vote(weight=0.6, lowest=-6, highest=6)

# How hard weights are held to where they start: at nothing, or at those of the shipped model.
STIFFNESS, STIFFNESS_ON_A_BASE = 0.1, 1.0
# A fact that the few legitimate examples never show must still not condemn a message by itself.
STRONGEST = 2.5


def fit(examples: Sequence[Example], run: Run, base: Part | None) -> Part | None:
    examples = [example for example in examples if example.message.header("from").strip()]
    is_spam = labels_of(examples)
    if smaller_class(is_spam) < MIN_EACH:
        return base
    rows = []
    for example in examples:
        found = signals_of(example.message)
        # Whether the server reports at all tells only where a message was collected. The extra column soaks
        # that up, so that it stays out of the signals' weights, and is then dropped.
        reported = authentication(example.message) is not Authentication.UNKNOWN
        rows.append([*(signal in found for signal in Signal), reported, True])
    known, start = (base.settings["weights"], base.settings["intercept"]) if base else ({}, 0.0)
    *weights, _, intercept = fit_logistic(
        np.array(rows, dtype=np.float64),
        is_spam,
        balanced(is_spam, weights_of(examples)),
        prior=np.array([*(known.get(signal.name, 0.0) for signal in Signal), 0.0, start]),
        stiffness=np.array([STIFFNESS_ON_A_BASE if base else STIFFNESS] * len(Signal) + [0.1, 0.1]),
        bounds=[*map(_bounds, Signal), (None, None), (None, None)],
    ).tolist()
    named = {signal.name: weight for signal, weight in zip(Signal, weights, strict=True)}
    return Part(settings={"weights": named, "intercept": intercept})


def _bounds(signal: Signal) -> tuple[float, float]:
    return (0, STRONGEST) if signal.direction > 0 else (-STRONGEST, 0)
