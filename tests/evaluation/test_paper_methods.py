from pathlib import Path

import numpy as np
import pytest
import sklearn.datasets
from safetensors.numpy import load_file, save_file

from mailguard import spambase
from mailguard.bundle import Part, load_bundle, save_bundle
from mailguard.detectors import load_detector
from mailguard.errors import ModelError
from mailguard.explanation import opinions
from mailguard.message import Message, parse
from mailguard.scanner import Scanner
from mailguard.texture import grey_features
from mailguard.training import personal, pretrained, swarms
from mailguard.training.examples import Example, Run
from mailguard.training.methods import mobilenet_svm
from sample_mail import sample

TEXT_METHODS = ("epo-mlp", "woa-mlp", "spambase-mlp", "spambase-svm", "spambase-bayes")
PICTURE_METHODS = ("glcm-knn-svm", "glcm-knn", "glcm-svm", "mobilenet-svm")
WORDS = {False: "meeting project conference original data", True: "FREE money! credit $000 remove"}


@pytest.fixture(scope="module")
def weights():
    try:
        return pretrained.download(mobilenet_svm.BACKBONE.repository).parent
    except ModelError as error:
        pytest.skip(str(error))


def message(is_spam, number):
    return parse(sample(is_spam, number, words=WORDS[is_spam], picture=True))


@pytest.fixture(scope="module")
def examples():
    return [Example(message(is_spam, number), is_spam) for is_spam in (False, True) for number in range(30)]


@pytest.mark.parametrize("method", [*TEXT_METHODS, *PICTURE_METHODS])
def test_a_method_trains_on_mail_and_scans_from_its_saved_model(method, examples, tmp_path, request, monkeypatch):
    monkeypatch.setattr(swarms, "AGENTS", 3)
    run = Run(weights=request.getfixturevalue("weights") if method == "mobilenet-svm" else None)
    save_bundle(personal.train(examples, run, method=method, base=None).bundle, tmp_path)
    scanner = Scanner(load_bundle(tmp_path), method=method)
    ham, spam, empty = scanner.judge([message(False, 99), message(True, 99), Message()])
    assert (ham.verdict, spam.verdict, empty.verdict, empty.scores) == ("ham", "spam", "unsure", {})
    assert opinions(scanner, message(True, 99))[0].score == pytest.approx(spam.score)


def test_spambase_features_follow_their_definitions():
    found = dict(zip(spambase.COLUMNS, spambase.features(Message(subject="FREE Money", text="free$ 000")), strict=True))
    assert {name: value for name, value in found.items() if value} == {
        "word_freq_free": 50,
        "word_freq_money": 25,
        "word_freq_000": 25,
        "char_freq_$": 5,
        "capital_run_length_average": 2.5,
        "capital_run_length_longest": 4,
        "capital_run_length_total": 5,
    }


def test_texture_of_upright_stripes():
    across, upwards, diagonal = np.reshape(grey_features(np.tile([0.0, 2, 0], (3, 1))), (3, 12)).tolist()
    assert across + diagonal == pytest.approx([0.5, 1, 4, 0.2, 2, 1, 1, 1, 1, 1, 1, 0.5] * 2)
    assert upwards[2:5] == [0, 1, 0]


def test_the_local_svm_overrules_a_majority_that_lies_further_off():
    points, is_spam = np.array([[0.0], [0.1], [0.8], [0.9], [1.0]]), np.arange(5) < 2
    part = Part({"neighbours": 5}, {"lowest": np.zeros(1), "range": np.ones(1), "points": points, "is_spam": is_spam})
    plain, local = (load_detector(name, part).judge(np.array([[0.05]]))[0] for name in ("glcm-knn", "glcm-knn-svm"))
    assert plain < 0 < local


@pytest.mark.parametrize("step", [swarms.penguin_step, swarms.whale_step])
def test_a_swarm_comes_closer_than_as_many_random_guesses(step):
    wanted = np.arange(57) % 4 == 0
    costs = [cost for _, cost in swarms.search(lambda subset: float((subset != wanted).sum()), 57, step, seed=0)]
    guesses = np.random.default_rng(0).random((swarms.AGENTS * swarms.ROUNDS, 57)) < 0.5
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < (guesses != wanted).sum(axis=1).min()


def test_the_rebuilt_mobilenet_still_knows_imagenet(weights):
    part = Part(network=pretrained.frozen_network(mobilenet_svm.BACKBONE, weights))
    pagoda = Path(sklearn.datasets.__file__).with_name("images") / "china.jpg"
    [pooled], stored = (
        load_detector("mobilenet-svm", part).features(pagoda.read_bytes()),
        load_file(weights / "model.safetensors"),
    )
    stupa, palace = 832, 698
    assert np.argmax(stored["classifier.weight"] @ pooled + stored["classifier.bias"]) in (stupa, palace)


def test_a_folder_without_the_right_weights_is_refused(tmp_path):
    with pytest.raises(ModelError, match="--weights"):
        pretrained.frozen_network(mobilenet_svm.BACKBONE, tmp_path)
    save_file({"other": np.zeros(3)}, tmp_path / "model.safetensors")
    with pytest.raises(ModelError, match="does not hold the weights"):
        pretrained.frozen_network(mobilenet_svm.BACKBONE, tmp_path)
