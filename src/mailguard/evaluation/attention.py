"""Where a network with CBAM looked, in the pictures that it judged worst and best."""

import re
from itertools import islice

import numpy as np
from PIL import Image

from mailguard.arrays import Floats
from mailguard.bundle import Bundle
from mailguard.detectors.cnn_cbam_svm import SIDE, network_input
from mailguard.evaluation.answers import Answers
from mailguard.evaluation.datasets import DataSet, Item
from mailguard.inference import Network
from mailguard.pictures import scale
from mailguard.training.picture_features import main_picture

AT_EACH_END = 2
_LAYER = r"attention_\d"


def attention_maps(bundle: Bundle, method: str, data: DataSet, answers: Answers) -> dict[int, Floats]:
    """By entry of `answers`. Empty unless one of the method's networks has layers of spatial attention."""
    networks = (bundle.parts[name].network or b"" for name in bundle.decisions[method].votes)
    network = next((network for network in networks if re.search(_LAYER.encode(), network)), None)
    if network is None:
        return {}
    chosen: dict[int, Image.Image] = {}
    for spam in (False, True):
        entries = answers.worst_first(spam=spam).tolist()
        for ordered in (entries, entries[::-1]):
            pictures = ((entry, picture_of(data.item(answers.rows[entry]))) for entry in ordered)
            chosen.update(islice(((entry, picture) for entry, picture in pictures if picture), AT_EACH_END))
    layers = _layers(network) if chosen else []
    return {entry: _maps(layers, picture) for entry, picture in chosen.items() if layers}


def picture_of(item: Item) -> Image.Image | None:
    """As the network is given it."""
    return main_picture(item.message, SIDE) if item.message else None


def _layers(network: bytes) -> list[Network]:
    """For each layer of spatial attention, the network with that for its output."""
    import onnx

    model, layers = onnx.load_from_string(network), []
    for node in model.graph.node:
        if node.op_type == "Sigmoid" and re.search(_LAYER, node.name):
            del model.graph.output[:]
            model.graph.output.add(name=node.output[0])
            layers.append(Network(model.SerializeToString(), batch=1))
    return layers


def _maps(layers: list[Network], picture: Image.Image) -> Floats:
    maps = (Image.fromarray(layer(network_input([picture])).squeeze()) for layer in layers)
    return np.stack([np.asarray(scale(one, SIDE)) for one in maps])
