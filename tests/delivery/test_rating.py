import re

import numpy as np
import pytest

from delivery.setting import tiny_bundle
from mailguard.arrays import probability
from mailguard.config import Config
from mailguard.delivery.rating import Rating, points_of
from mailguard.fusion import Decision, Verdict
from mailguard.overrides import Overrides
from mailguard.scanner import Judgement, Scanner


@pytest.mark.parametrize(("unsure_from", "spam_from"), [(0, 3), (-1, 0), (6, 12), (30, 45)])
def test_points_headers_and_verdict_agree_whatever_the_cut_offs(unsure_from, spam_from):
    decision = Decision({}, 0, unsure_from, spam_from)
    scale = []
    for odds in sorted([-700, 700, spam_from - 1e-9, unsure_from - 1e-9, *np.arange(-20, 60, 0.25)]):
        judgement = Judgement(decision.verdict(odds), float(probability(odds)), {}, "a reason")
        scale.append(points := points_of(judgement, decision))
        fields = Rating(judgement, points).fields()
        is_spam = judgement.verdict is Verdict.SPAM
        assert (points >= 5) == ("X-Spam-Flag" in fields) == ("yes" in fields["X-Spam-Status"].lower()) == is_spam
        assert (len(fields["X-Spam-Level"]) >= 3) == (judgement.verdict is not Verdict.HAM)
    assert scale == sorted(scale)
    assert 0 == scale[0] < scale[-1] <= 10


def test_a_high_score_without_a_spam_verdict_stays_below_the_threshold():
    assert points_of(Judgement(Verdict.UNSURE, 1.0, {}), Decision({}, 0, 0, 3)) == 4.9


def test_what_cannot_be_scored_is_not_spam_and_says_so():
    fields = Rating.of(b"", Scanner(tiny_bundle())).fields()
    assert "X-Spam-Flag" not in fields
    assert fields["X-Spam-Status"].startswith("No, score=0.0 required=5.0 tests=MAILGUARD_ERROR ")


def test_no_mail_text_gets_into_headers_or_report():
    scanner = Scanner(tiny_bundle(), overrides=Overrides(config=Config(block=frozenset(["marker.example"]))))
    encoded = b"=?utf-8?q?marker=0D=0ABcc:_marker?="
    raw = b"From: %b <a@marker.example>\nSubject: %b\nContent-Type: text/plain; charset=marker\n\nagenda minutes\n"
    rating = Rating.of(raw % (encoded, encoded), scanner)
    assert rating.rules == "MAILGUARD_SPAM,MAILGUARD_OVERRIDE"
    assert all(re.fullmatch(r"[ -~]+", value) for value in rating.fields().values())
    assert "marker" not in f"{rating.fields()}{rating.report()}"
