from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from mailguard.evaluation.answers import Answers
from mailguard.evaluation.metrics import figures_of


def answers(is_spam, scores):
    is_spam, scores = np.array(is_spam, dtype=bool), np.array(scores, dtype=float)
    none = np.zeros(len(scores), dtype=bool)
    return Answers(np.arange(len(scores)), is_spam, scores, scores > 0.5, none, none)


def estimates(some, groups=None):
    return figures_of(some, np.arange(len(some.rows)) if groups is None else groups).estimates


@pytest.fixture
def noisy():
    random = np.random.default_rng(0)
    is_spam = random.random(600) < 0.3
    return answers(is_spam, (0.3 * is_spam + 0.7 * random.random(600)).round(1))


def test_figures_agree_with_scikit_learn_even_with_ties(noisy):
    found = estimates(noisy)
    for name in ("accuracy", "balanced_accuracy", "precision", "recall", "f1"):
        assert found[name].value == pytest.approx(getattr(metrics, f"{name}_score")(noisy.is_spam, noisy.flagged))
    assert found["auc"].value == pytest.approx(metrics.roc_auc_score(noisy.is_spam, noisy.scores))
    assert found["false_alarm_rate"].value == pytest.approx(noisy.flagged[~noisy.is_spam].mean())
    assert all(estimate.low < estimate.value < estimate.high for estimate in found.values())


def test_one_legitimate_message_in_a_thousand_may_be_lost():
    some = answers([False] * 1000 + [True] * 4, [0.1] * 998 + [0.7, 0.9] + [0.6, 0.7, 0.8, 0.95])
    assert estimates(some)["missed_at_1_in_1000"].value == 0.5


def test_no_mistake_in_a_hundred_is_no_proof_of_none():
    lost = estimates(answers([False] * 100 + [True] * 10, [0] * 100 + [1] * 10))["false_alarm_rate"]
    assert (lost.value, lost.low, round(lost.high, 3)) == (0, 0, 0.037)


def test_copies_and_repeats_do_not_narrow_an_interval(noisy):
    once, repeated = estimates(noisy)["accuracy"], Answers.pooled([noisy] * 5)
    copies = replace(repeated, rows=np.arange(3000))
    for again in (estimates(repeated, np.arange(600)), estimates(copies, repeated.rows)):
        assert again["accuracy"].high - again["accuracy"].low > 0.85 * (once.high - once.low)


def test_with_one_class_the_undefined_figures_are_absent():
    found = estimates(answers([False] * 5, [0.1] * 5))
    assert {name for name, estimate in found.items() if estimate} == {"accuracy", "false_alarm_rate"}
