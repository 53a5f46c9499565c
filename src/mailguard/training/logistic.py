"""Logistic regression for a handful of weights that start from a prior and keep within bounds."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from mailguard.arrays import Flags, Floats, probability

Bounds = tuple[float | None, float | None]


def fit_logistic(
    features: Floats, is_spam: Flags, weights: Floats, *, prior: Floats, stiffness: Floats, bounds: Sequence[Bounds]
) -> Floats:
    """Minimise the weighted log loss plus `stiffness` times the squared distance from `prior`.

    With little data the prior stands, which scikit-learn's pull towards zero cannot give.
    """

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        log_odds, distance = features @ coefficients, coefficients - prior
        value = weights @ np.logaddexp(0, np.where(is_spam, -log_odds, log_odds)) + stiffness @ distance**2 / 2
        return float(value), features.T @ (weights * (probability(log_odds) - is_spam)) + stiffness * distance

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x)
