"""`spambase-mlp`: the perceptron of `epo-mlp`, on all the features."""

from mailguard.detectors.epo_mlp import Perceptron

load = Perceptron
