import io

import numpy as np
import pytest
from PIL import Image

from mailguard.errors import EvaluationError
from mailguard.evaluation import splits
from mailguard.evaluation.datasets import MailSet
from mailguard.message import parse
from mailguard.training.examples import Example
from sample_mail import drawing, sample

GROUPS = np.random.default_rng(0).integers(400, size=1000)
IS_SPAM = GROUPS % 4 == 0


def test_folds_test_everything_once_and_keep_classes_even_and_duplicates_together():
    folds = splits.cross_validation(GROUPS, IS_SPAM, 5, seed=0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(1000))
    for fold in folds:
        assert set(GROUPS[fold.train]).isdisjoint(GROUPS[fold.test])
        assert len(fold.train) + len(fold.test) == 1000
        assert IS_SPAM[fold.test].sum() == pytest.approx(IS_SPAM.sum() / 5, abs=1)


def test_a_hold_out_has_its_share_and_follows_the_seed():
    [first], [again], [other] = (splits.hold_out(GROUPS, IS_SPAM, 0.3, seed) for seed in (1, 1, 2))
    assert len(first.test) == pytest.approx(300, abs=2)
    assert first.test.tolist() == again.test.tolist() != other.test.tolist()


def test_by_date_tests_only_new_mail_that_came_later():
    times = np.where(np.arange(1000) % 50, np.random.default_rng(1).random(1000), np.nan)
    [split] = splits.by_date(GROUPS, IS_SPAM, times, 0.3, seed=0)
    assert times[split.train].max() < times[split.test].min()
    assert set(GROUPS[split.train]).isdisjoint(GROUPS[split.test])


def test_a_split_that_cannot_be_made_says_why():
    with pytest.raises(EvaluationError, match="smaller --cv"):
        splits.cross_validation(GROUPS, GROUPS == 0, 5, seed=0)
    with pytest.raises(EvaluationError, match="no spam"):
        splits.hold_out(GROUPS, GROUPS < 0, 0.3, seed=0)
    with pytest.raises(EvaluationError, match="spam in the past"):
        splits.by_date(np.arange(1000), IS_SPAM, IS_SPAM + np.arange(1000) / 1000, 0.3, seed=0)


def duplicates(*raws):
    return MailSet([Example(parse(raw), False) for raw in raws]).duplicates().tolist()


def test_a_message_sent_again_and_a_picture_saved_again_are_duplicates():
    assert duplicates(sample(True, 1), sample(True, 2), sample(True, 1, sender="kim@example.net")) == [0, 1, 0]
    again = io.BytesIO()
    Image.open(io.BytesIO(drawing(False, 1))).save(again, "BMP")
    assert duplicates(drawing(False, 1), drawing(False, 2), again.getvalue()) == [0, 1, 0]
