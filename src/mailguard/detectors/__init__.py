"""One module a method. Each has a function `load(part)` that gives its `Detector`."""

from collections.abc import Sequence
from importlib import import_module
from typing import Protocol

from mailguard.arrays import Floats
from mailguard.bundle import Part
from mailguard.errors import ModelError
from mailguard.message import Message

# Cheapest first: a scan stops asking once the rest cannot change the verdict.
METHODS = ("ngram", "sender", "dnn-cnn", "cnn-cbam-svm")


class Detector(Protocol):
    def applies(self, message: Message) -> bool:
        """A quick look: False where it is sure to have no opinion."""

    def margins(self, messages: Sequence[Message]) -> Floats:
        """How spam-like each message is, before calibration. NaN is no opinion."""

    def evidence(self, message: Message) -> list[tuple[str, float]]:
        """What counted, in words, each with its pull on the margin."""


def module_name(method: str) -> str:
    if method not in METHODS:
        raise ModelError(f"There is no method {method!r}. Choose from: fused, {', '.join(METHODS)}.")
    return method.replace("-", "_")


def load_detector(method: str, part: Part) -> Detector:
    detector: Detector = import_module(f"{__name__}.{module_name(method)}").load(part)
    return detector
