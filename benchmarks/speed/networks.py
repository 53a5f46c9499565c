"""The shipped networks beside Keras's own float32 exports. It needs the `benchmarks` extra."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from mailguard.bundle import SHIPPED, load_bundle
from mailguard.detectors.cnn_cbam_svm import SIDE
from mailguard.detectors.dnn_cnn import WORDS
from mailguard.inference import Network

BATCHES = (1, 16)


def throughput(setting):
    """Each runs at its best batch size. Weights do not change a network's speed, so the plain ones are untrained."""
    from mailguard.training import networks

    parts, random = load_bundle(SHIPPED).parts, np.random.default_rng(0)
    for name, network, shape in (
        ("cnn-cbam-svm", networks.cnn_cbam(SIDE), (32, SIDE, SIDE, 3)),
        ("dnn-cnn", networks.dnn_cnn(WORDS), (512, WORDS, 1)),
    ):
        inputs = random.random(shape, dtype=np.float32)
        exports = {"plain": _plain_export(network, inputs), "shipped": parts[name].network}
        jobs = {(kind, n): partial(Network(onnx, batch=n), inputs) for kind, onnx in exports.items() for n in BATCHES}
        taken = setting.medians(jobs)
        plain, shipped = (1000 * min(taken[kind, n] for n in BATCHES) / len(inputs) for kind in exports)
        print(f"{name}: plain {plain:.2f} ms, shipped {shipped:.2f} ms: {plain / shipped:.2f}x")


def _plain_export(network, inputs):
    network(inputs[:1])
    with tempfile.TemporaryDirectory() as folder:
        network.export(path := Path(folder, "plain.onnx"), format="onnx", verbose=False)
        return path.read_bytes()
