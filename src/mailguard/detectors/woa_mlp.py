"""`woa-mlp`: the perceptron of `epo-mlp`, on the features that the whale optimiser has kept."""

from mailguard.detectors.epo_mlp import Perceptron

load = Perceptron
