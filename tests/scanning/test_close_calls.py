from dataclasses import replace

import numpy as np
import pytest

from mailguard.bundle import Bundle, Part, load_bundle, save_bundle
from mailguard.detectors.cnn_cbam_svm import SIDE
from mailguard.fusion import Decision, Verdict, Vote
from mailguard.message import Message
from mailguard.scanner import Scanner
from mailguard.training.onnx_graph import INPUT, Graph
from sample_mail import drawing

METHOD = "cnn-cbam-svm"


def answering(margin):
    """A network whose vector gets that margin from the SVM below."""
    graph = Graph((SIDE, SIDE, 3))
    nothing = graph.add("Mul", graph.add("Flatten", graph.add("ReduceMax", INPUT)), 0.0)
    return graph.finish(graph.add("Add", nothing, np.sqrt(-np.log(margin / 10))))


@pytest.mark.parametrize(
    ("rounded", "exact", "verdict"),
    [(3.01, 2.99, Verdict.UNSURE), (0.99, 1.01, Verdict.UNSURE), (2.99, 3.01, Verdict.SPAM), (5, 0.5, Verdict.SPAM)],
)
def test_the_exact_network_is_asked_near_a_cut_off_and_only_there(tmp_path, rounded, exact, verdict):
    arrays = {"mean": np.zeros(1), "spread": np.ones(1), "support": np.zeros((1, 1)), "coefficients": np.array([10.0])}
    part = Part({"gamma": 1.0, "intercept": 0.0}, arrays, answering(rounded))
    decision = Decision({METHOD: Vote(1.0, -9, 9)}, bias=0.0, unsure_from=1.0, spam_from=3.0)
    save_bundle(Bundle({METHOD: replace(part, exact_network=answering(exact))}, {METHOD: decision}, METHOD), tmp_path)
    [judgement] = Scanner(load_bundle(tmp_path)).judge([Message(pictures=[drawing(True, 0)])])
    assert judgement.verdict is verdict
