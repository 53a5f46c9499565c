"""Keras, on the TensorFlow back end (the one that exports both networks to ONNX), without its start-up chatter."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def silenced() -> Iterator[None]:
    """Drop standard error at the descriptor: TensorFlow's C++ side logs before any setting applies."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on AMD, where it trains a third faster

with silenced():
    import keras
    import tensorflow

tensorflow.get_logger().setLevel("ERROR")

__all__ = ["keras", "silenced", "tensorflow"]
