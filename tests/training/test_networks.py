import pytest

from sample_mail import rows, sample, write_files, write_labelled


@pytest.fixture(scope="module")
def networks():
    from mailguard.training import networks

    return networks


def shapes(network, kind):
    return [layer.output.shape[1:] for layer in network.layers if type(layer).__name__ == kind]


def test_dnn_cnn_is_the_papers_table(networks):
    network = networks.dnn_cnn(512)
    assert network.count_params() == 8_333_569
    assert shapes(network, "Conv1D") == list(zip(range(511, 503, -1), (16, 16, 32, 32, 64, 64, 128, 128), strict=True))
    assert shapes(network, "Flatten") == [(64512,)]
    assert shapes(network, "Dense") == [(128,), (64,), (32,), (1,)]


def test_cnn_cbam_is_the_papers_table(networks):
    network = networks.cnn_cbam(128)
    assert network.count_params() == 294_342
    blocks = [(128, 32), (64, 64), (32, 128)]
    assert shapes(network, "Conv2D") == [
        (side, side, depth) for side, filters in blocks for depth in (filters, filters, 1)
    ]
    assert len(shapes(network, "BatchNormalization")) == 5
    assert network.get_layer(networks.EMBEDDING).output.shape == (None, 128)


def test_all_four_detectors_train_from_scratch(mailguard, tmp_path, home):
    model = tmp_path / "model"
    done = mailguard("train", write_labelled(tmp_path / "mail", 40, picture=True), "--from-scratch", "--model", model)
    assert done.returncode == 0, done.stderr
    assert all(line.endswith(".") for line in done.stderr.splitlines()), done.stderr
    assert not home.exists()
    assert sum(path.stat().st_size for path in model.iterdir()) < 18_000_000

    new = write_files(tmp_path / "new", [sample(is_spam, 99, picture=True) for is_spam in (False, True)])
    ham, spam = rows(mailguard("scan", new, "--model", model, "--json", "--all-scores"))
    assert (ham["verdict"], spam["verdict"]) == ("ham", "spam")
    assert set(spam["scores"]) == {"ngram", "sender", "dnn-cnn", "cnn-cbam-svm"}
    for method in ("ngram", "dnn-cnn", "cnn-cbam-svm"):
        assert ham["scores"][method] < 0.5 < spam["scores"][method]
