"""One module a method. Each has a function `load(part)` that gives its `Detector`."""

from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, runtime_checkable

from mailguard.arrays import Floats
from mailguard.bundle import Part
from mailguard.errors import ModelError
from mailguard.message import Message
from mailguard.table import Table

# Cheapest first: a scan stops asking once the rest cannot change the verdict.
METHODS: tuple[str, ...] = ("ngram", "sender", "dnn-cnn", "cnn-cbam-svm")
# The other papers' methods, each followed by what its paper compares it with. None of them votes in `fused`.
METHODS += ("glcm-knn-svm", "glcm-knn", "glcm-svm", "mobilenet-svm", "efficientnet-svm")
METHODS += ("epo-mlp", "woa-mlp", "spambase-mlp", "spambase-svm", "spambase-bayes")


class Detector(Protocol):
    def applies(self, message: Message) -> bool:
        """A quick look: False where it is sure to have no opinion."""

    def margins(self, messages: Sequence[Message]) -> Floats:
        """How spam-like each message is, before calibration. NaN is no opinion."""

    def evidence(self, message: Message) -> list[tuple[str, float]]:
        """What counted, in words, each with its pull on the margin."""


@runtime_checkable
class TableDetector(Protocol):
    def table_margins(self, table: Table) -> Floats:
        """As `Detector.margins`, for rows that hold the method's features already."""


def module_name(method: str) -> str:
    if method not in METHODS:
        raise ModelError(f"There is no method {method!r}. Choose from: fused, {', '.join(METHODS)}.")
    return method.replace("-", "_")


def load_detector(method: str, part: Part) -> Detector:
    detector: Detector = import_module(f"{__name__}.{module_name(method)}").load(part)
    return detector
