import numpy as np
import pytest

from mailguard.errors import TrainingError
from mailguard.inference import Network
from mailguard.training import onnx_layouts
from mailguard.training.export import COMPACT_TOLERANCE, export
from mailguard.training.onnx_graph import INPUT
from mailguard.training.onnx_layers import ByteLayers


def shaken(network):
    """Biases and norms start at values that would hide a mistake in using them."""
    random = np.random.default_rng(0)
    network.set_weights([w + (w.ndim == 1) * random.uniform(0, 0.2, w.shape) for w in network.get_weights()])
    return network


@pytest.fixture(scope="module", params=["dnn_cnn", "cnn_cbam"])
def case(request):
    from mailguard.training import networks
    from mailguard.training.backend import keras

    keras.utils.set_random_seed(0)
    network = getattr(networks, request.param)(32)
    if request.param == "cnn_cbam":
        network = keras.Model(network.input, network.get_layer(networks.EMBEDDING).output)
    inputs = np.random.default_rng(0).random((48, *network.input.shape[1:]), dtype=np.float32)
    return shaken(network), getattr(onnx_layouts, request.param), inputs


def test_an_export_answers_new_inputs_as_keras_does_whatever_the_batch(case):
    network, layout, inputs = case
    (exported, exact), new = export(network, layout, inputs[:32]), inputs[32:]
    assert len(exported) < len(exact)
    expected, answers = np.asarray(network(new)), Network(exported, batch=16)(new)
    assert np.abs(answers - expected).max() < COMPACT_TOLERANCE * np.abs(expected).max()
    assert Network(exported, batch=1)(new) == pytest.approx(answers, abs=1e-5)


def test_an_export_that_disagrees_with_keras_fails(case):
    network, layout, inputs = case
    with pytest.raises(TrainingError, match="differs from Keras"):
        export(network, lambda network, graph: graph.add("Add", layout(network, graph), 0.1), inputs)


def test_a_network_that_does_not_bear_rounding_stays_exact(case, monkeypatch):
    monkeypatch.setattr("mailguard.training.export.COMPACT_TOLERANCE", 0)
    network, layout, inputs = case
    exported = export(network, layout, inputs)
    assert exported.compact == exported.exact
    assert Network(exported.compact, batch=16)(inputs) == pytest.approx(np.asarray(network(inputs)), abs=1e-3)


def test_the_largest_products_do_not_overflow():
    """This can fail only on x86 without VNNI."""
    ones = np.ones((1, 32, 8), np.float32)
    graph = ByteLayers(ones.shape[1:], ones)
    flow = graph.convolve_roughly(INPUT, np.ones((32, 32, 2)), np.zeros(32), pad=0, floor=0)
    exported = graph.finish(graph.flatten_and_weigh(flow, np.ones((7 * 32, 16)), np.zeros(16)))
    assert Network(exported, batch=1)(ones) == pytest.approx(np.full((1, 16), 64 * 7 * 32))
