"""Fitting the 5-5 perceptron, and choosing its features by how well it does with them."""

import warnings
from typing import Any

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.bundle import Part
from mailguard.detectors.epo_mlp import HIDDEN
from mailguard.table import duplicate_rows
from mailguard.training.dealing import deal
from mailguard.training.examples import Run
from mailguard.training.swarms import ROUNDS, Step, search

# The paper draws the first at random and does not give the second. Both were chosen on SpamAssassin mail, so that
# no row of Spambase had a say: at 0.95 a fifth of the features stayed, and accuracy fell by about a point.
ERROR_WEIGHT = 0.99
WEIGHT_DECAY = 5.0
ITERATIONS, SEARCH_ITERATIONS = 300, 25
MOST_SEARCH_ROWS = 5000
VALIDATION_SHARE = 0.4


def perceptron_part(inputs: Floats, is_spam: Flags, run: Run) -> Part:
    mean, spread = _scale(inputs)
    network = _fitted((inputs - mean) / spread, is_spam, ITERATIONS, run.seed)
    arrays = {"mean": mean, "spread": spread}
    for layer, (weights, bias) in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
        arrays |= {f"weights{layer}": weights, f"bias{layer}": bias}
    return Part(arrays=arrays)


def choose_features(inputs: Floats, is_spam: Flags, run: Run, *, step: Step) -> Flags:
    """The error in the cost is measured on a validation part of the training rows."""
    used = min(MOST_SEARCH_ROWS / len(inputs), 1 - 1e-9)
    shares = [used * (1 - VALIDATION_SHARE), used * VALIDATION_SHARE, 1 - used]
    part = deal(duplicate_rows(inputs), is_spam, shares, run.seed)
    mean, spread = _scale(inputs)
    fitting, checking = ((inputs[part == side] - mean) / spread for side in (0, 1))

    def cost(subset: Flags) -> float:
        network = _fitted(fitting[:, subset], is_spam[part == 0], SEARCH_ITERATIONS, run.seed)
        error = np.mean(network.predict(checking[:, subset]) != is_spam[part == 1])
        return float(ERROR_WEIGHT * error + (1 - ERROR_WEIGHT) * subset.mean())

    if not len(checking):
        return np.ones(inputs.shape[1], dtype=bool)
    rounds = []
    for found in search(cost, inputs.shape[1], step, run.seed):
        rounds.append(found)
        run.progress("Choosing features", len(rounds), ROUNDS)
    run.record("cost of the best subset", "round", [lowest for _, lowest in rounds])
    run.record("share of features kept", "round", [float(subset.mean()) for subset, _ in rounds])
    return rounds[-1][0]


def _scale(inputs: Floats) -> tuple[Floats, Floats]:
    spread = inputs.std(axis=0)
    return inputs.mean(axis=0), np.where(spread > 1e-9, spread, 1.0)


def _fitted(inputs: Floats, is_spam: Flags, iterations: int, seed: int) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier(
        HIDDEN, activation="tanh", solver="lbfgs", alpha=WEIGHT_DECAY, max_iter=iterations, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(inputs, is_spam)
