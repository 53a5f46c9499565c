"""Labelled examples -> a bundle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mailguard.arrays import Floats, Indices
from mailguard.bundle import Bundle, Part, short_fingerprints
from mailguard.detectors import METHODS, load_detector
from mailguard.errors import TrainingError
from mailguard.fusion import FUSED, Vote
from mailguard.similarity import duplicate_groups
from mailguard.training.dealing import deal
from mailguard.training.deciding import calibrate, decide_alone, decide_fused
from mailguard.training.examples import Example, Run, labels_of, select, weights_of
from mailguard.training.methods import trainer_of

FOLDS = 4
# A costly method is fitted once, without one part in this many.
COSTLY_FOLDS = 8


def default_votes() -> dict[str, Vote]:
    return {name: vote for name in METHODS if (vote := trainer_of(name).VOTE)}


def fit_bundle(examples: Sequence[Example], run: Run, *, method: str = FUSED, base: Bundle | None = None) -> Bundle:
    """Fit `method` (building on `base`), and calibrate it on answers for examples that it had not seen."""
    is_spam, weights = labels_of(examples), weights_of(examples)
    messages = [example.message for example in examples]
    folds = deal(duplicate_groups(messages), is_spam, [1 / COSTLY_FOLDS] * COSTLY_FOLDS, run.seed)
    parts, decisions = (dict(base.parts), dict(base.decisions)) if base else ({}, {})
    names = list(default_votes()) if method == FUSED else [method]
    log_odds = {}
    for name in names:
        part, margins = _cross_fit(name, examples, folds, run, parts.get(name))
        if part:
            parts[name] = replace(part, calibration=calibrate(margins, is_spam, weights, part.calibration))
            log_odds[name] = parts[name].calibration.apply(margins)
            decisions[name] = decide_alone(name, log_odds[name], is_spam)
    if not log_odds:
        raise TrainingError(f"Too little to train on: {method} needs {trainer_of(names[0]).NEEDS}. Give it more.")
    if method == FUSED:
        known = decisions.get(FUSED)
        votes = {name: (known.votes if known else default_votes())[name] for name in log_odds}
        decisions[FUSED] = decide_fused(log_odds, is_spam, weights, votes, known.bias if known else 0.0)
    else:
        decisions.pop(FUSED, None)  # its cut-offs were set for the detector that has just been replaced
    seen = short_fingerprints(messages)
    return Bundle(parts, decisions, method, seen=np.union1d(seen, base.seen if base else seen))


def extend(bundle: Bundle, examples: Sequence[Example], run: Run, *, base: Bundle | None) -> Bundle:
    """Refit the quick detectors on more examples. Networks, calibrations and cut-offs stay as they were checked."""
    parts = dict(bundle.parts)
    for name in bundle.decisions[bundle.default_method].votes:
        trainer = trainer_of(name)
        run.progress("Adding the mail that was held back", 0, None)
        if not trainer.COSTLY and (part := trainer.fit(examples, run, base.parts.get(name) if base else None)):
            parts[name] = replace(part, calibration=parts[name].calibration)
    seen = np.union1d(bundle.seen, short_fingerprints([example.message for example in examples]))
    return replace(bundle, parts=parts, seen=seen)


def margins_of(name: str, part: Part, examples: Sequence[Example]) -> Floats:
    detector = load_detector(name, part)
    margins = np.full(len(examples), np.nan)
    rows = [row for row, example in enumerate(examples) if detector.applies(example.message)]
    if rows:
        margins[rows] = detector.margins([examples[row].message for row in rows])
    return margins


def _cross_fit(
    name: str, examples: Sequence[Example], folds: Indices, run: Run, base: Part | None
) -> tuple[Part | None, Floats]:
    """The fitted part, and margins from parts that had not seen the example; NaN where there is none."""
    trainer = trainer_of(name)
    margins = np.full(len(examples), np.nan)
    if trainer.COSTLY:
        unseen = folds == COSTLY_FOLDS - 1  # dealt to last, so it never takes the largest group of duplicates
        part = trainer.fit(select(examples, ~unseen), run, base)
        if part:
            unseen |= part is base
            run.progress(f"Calibrating {name}", 0, None)
            margins[unseen] = margins_of(name, part, select(examples, unseen))
        return part, margins
    for fold in range(FOLDS):
        run.progress(f"Training {name}", fold, FOLDS + 1)
        unseen = folds % FOLDS == fold
        if part := trainer.fit(select(examples, ~unseen), run, base):
            margins[unseen] = margins_of(name, part, select(examples, unseen))
    return trainer.fit(examples, run, base), margins
