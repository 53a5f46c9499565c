"""Calibrations, fusion weights and cut-offs, from answers on mail that the detectors were not trained on."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.fusion import Calibration, Decision, Vote
from mailguard.training.examples import balanced
from mailguard.training.logistic import fit_logistic

# The default moves mail, so it may lose one legitimate message in a thousand at most. Few mailboxes have ham
# enough to measure that, so it also asks for odds of 20 to 1.
FUSED_LOST_HAM, FUSED_LEAST_LOG_ODDS = 0.001, 3.0
# A method on its own is there for comparison: it decides at even odds, as its paper does, unless that loses more.
SINGLE_LOST_HAM, SINGLE_LEAST_LOG_ODDS = 0.01, 0.0
UNSURE_HAM = 0.03
_JUST_ABOVE = 0.01
_ALONE = Vote(weight=1.0, lowest=-700, highest=700)
_VOTE_STIFFNESS = 20.0


def calibrate(margins: Floats, is_spam: Flags, weights: Floats, prior: Calibration) -> Calibration:
    """Platt scaling that stays near `prior` while there are few answers."""
    answered = ~np.isnan(margins)
    slope, intercept = fit_logistic(
        np.column_stack([margins[answered], np.ones(answered.sum())]),
        is_spam[answered],
        balanced(is_spam[answered], weights[answered]),
        prior=np.array([prior.slope, prior.intercept]),
        stiffness=np.array([4 / prior.slope**2, 0.5]),
        bounds=[(prior.slope / 20, None), (None, None)],
    ).tolist()
    return Calibration(slope, intercept)


def decide_alone(method: str, log_odds: Floats, is_spam: Flags) -> Decision:
    ham = log_odds[~is_spam & ~np.isnan(log_odds)]
    spam_from = _cut_off(ham, SINGLE_LOST_HAM, SINGLE_LEAST_LOG_ODDS)
    return Decision({method: _ALONE}, bias=0.0, unsure_from=min(0.0, spam_from - 1), spam_from=spam_from)


def decide_fused(
    log_odds: Mapping[str, Floats], is_spam: Flags, weights: Floats, votes: Mapping[str, Vote], bias: float = 0.0
) -> Decision:
    """Reweigh `votes` and `bias` for the least log loss, then set the cut-offs."""
    bounded = [replace(vote, weight=1.0).share(log_odds[name]) for name, vote in votes.items()]
    *fitted, bias = fit_logistic(
        np.column_stack([*bounded, np.ones(len(is_spam))]),
        is_spam,
        balanced(is_spam, weights),
        prior=np.array([*(vote.weight for vote in votes.values()), bias]),
        stiffness=np.array([_VOTE_STIFFNESS] * len(votes) + [1.0]),
        bounds=[*[(0, None)] * len(votes), (None, None)],
    ).tolist()
    votes = {name: replace(vote, weight=weight) for (name, vote), weight in zip(votes.items(), fitted, strict=True)}
    undecided = Decision(votes, bias, unsure_from=0.0, spam_from=0.0)
    ham = undecided.combine(log_odds)[~is_spam]
    spam_from = _cut_off(ham, FUSED_LOST_HAM, FUSED_LEAST_LOG_ODDS, weights[~is_spam])
    unsure_from = _cut_off(ham, UNSURE_HAM, 0.0, weights[~is_spam])
    return replace(undecided, unsure_from=min(unsure_from, spam_from - 1), spam_from=spam_from)


def _cut_off(ham: Floats, share_above: float, least: float, weights: Floats | None = None) -> float:
    """The lowest cut-off, from `least` up, that leaves no more than that share of `ham` above it."""
    if not ham.size:
        return least
    return max(float(np.quantile(ham, 1 - share_above, method="inverted_cdf", weights=weights)) + _JUST_ABOVE, least)
