"""Figures from answers, each with a 95% interval. Spam is the positive class, and `unsure` is not spam."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from mailguard.arrays import Floats, Indices
from mailguard.evaluation.answers import Answers

LOST_HAM = 0.001
RESAMPLES = 400
HEADINGS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Mean per-class accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_alarm_rate": "False-alarm rate",
    "auc": "AUC",
    "missed_at_1_in_1000": f"Spam missed at {LOST_HAM:.1%} lost ham",
}


@dataclass(frozen=True)
class Confusion:
    ham_kept: int
    ham_lost: int
    spam_missed: int
    spam_caught: int


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Figures:
    """`estimates` has the keys of `HEADINGS`. None is for one that is undefined, as recall is without spam."""

    estimates: Mapping[str, Estimate | None]
    confusion: Confusion
    unsure: int
    no_opinion: int


def figures_of(answers: Answers, groups: Indices) -> Figures:
    """Intervals come from resampling whole `groups`: copies of one message, or tests of it, are one piece of evidence.

    Resampling cannot see an error that never happened, so a proportion's interval also covers Wilson's.
    """
    counter = _Counter(answers)
    _, group_of, sizes = np.unique(groups[answers.rows], return_inverse=True, return_counts=True)
    random = np.random.default_rng(0)
    draws = (np.bincount(random.integers(len(sizes), size=len(sizes)), minlength=len(sizes)) for _ in range(RESAMPLES))
    resampled = [counter.values(draw[group_of].astype(float)) for draw in draws]
    once = np.ones(len(group_of))
    values, proportions = counter.values(once), counter.proportions(once)
    tests_of_each = len(answers.rows) / len(np.unique(answers.rows))

    def estimate(name: str) -> Estimate | None:
        if np.isnan(values[name]):
            return None
        bounds = [values[name], *np.nanquantile([sample[name] for sample in resampled], [0.025, 0.975])]
        if name in proportions:
            bounds.extend(_wilson(values[name], proportions[name][1] / tests_of_each))
        return Estimate(values[name], float(min(bounds)), float(max(bounds)))

    confusion = Confusion(*map(int, counter.confusion(once)))
    estimates = {name: estimate(name) for name in HEADINGS}
    return Figures(estimates, confusion, int(answers.unsure.sum()), int(answers.silent.sum()))


def roc(answers: Answers) -> tuple[Floats, Floats]:
    """The shares of ham lost and of spam caught, as the cut-off falls past each score."""
    return _Counter(answers).roc(np.ones(len(answers.rows)))


def _wilson(share: float, tries: float) -> Floats:
    """SciPy's takes whole numbers only, which the mean of repeated tests is not."""
    pull = NormalDist().inv_cdf(0.975) ** 2 / tries
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.asarray((share + pull / 2 + np.array([-reach, reach])) / (1 + pull)).round(12).clip(0, 1)


class _Counter:
    """Sorts once, and then counts under any weights. scikit-learn's metrics would sort for each resample."""

    def __init__(self, answers: Answers) -> None:
        self._is_spam = answers.is_spam
        self._cells = 2 * answers.is_spam + answers.flagged
        self._ranks = np.unique(-answers.scores, return_inverse=True)[1] + 1

    def confusion(self, weights: Floats) -> Floats:
        return np.asarray(np.bincount(self._cells, weights, minlength=4))

    def proportions(self, weights: Floats) -> dict[str, tuple[float, float]]:
        kept, lost, missed, caught = self.confusion(weights)
        return {
            "accuracy": (kept + caught, kept + lost + missed + caught),
            "precision": (caught, caught + lost),
            "recall": (caught, caught + missed),
            "false_alarm_rate": (lost, lost + kept),
        }

    def roc(self, weights: Floats) -> tuple[Floats, Floats]:
        ham, spam = (np.bincount(self._ranks, weights * some).cumsum() for some in (~self._is_spam, self._is_spam))
        with np.errstate(invalid="ignore"):
            return ham / ham[-1], spam / spam[-1]

    def values(self, weights: Floats) -> dict[str, float]:
        _, lost, missed, caught = self.confusion(weights)
        lost_shares, caught_shares = self.roc(weights)
        with np.errstate(invalid="ignore"):
            values = {name: hits / tries for name, (hits, tries) in self.proportions(weights).items()}
            values["f1"] = 2 * caught / (2 * caught + lost + missed)
        values["balanced_accuracy"] = (values["recall"] + 1 - values["false_alarm_rate"]) / 2
        values["auc"] = float(np.trapezoid(caught_shares, lost_shares))
        allowed = caught_shares[lost_shares <= LOST_HAM]
        values["missed_at_1_in_1000"] = 1 - allowed[-1] if allowed.size else np.nan
        return {name: float(value) for name, value in values.items()}
