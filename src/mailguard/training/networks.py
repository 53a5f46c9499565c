"""The two papers' networks. Both end in a logit: the sigmoid is applied by the loss and the calibration."""

from typing import Any

from mailguard.training.backend import keras

layers, ops = keras.layers, keras.ops

EMBEDDING = "embedding"
ATTENTION_REDUCTION = 8
# Keras's 0.99 needs thousands of steps before the moving statistics are usable.
BATCH_NORM_MOMENTUM = 0.9


def dnn_cnn(words: int) -> Any:
    """Table 2 of the DNN-CNN paper. Its pooling layers keep the length, so they have a window of one."""
    counts = flow = keras.Input((words, 1), name="counts")
    for filters in (16, 32, 64, 128):
        for _ in range(2):
            flow = layers.Conv1D(filters, 2, activation="relu", kernel_initializer="he_normal")(flow)
        flow = layers.MaxPooling1D(1)(flow)
    flow = layers.Flatten()(flow)
    for units in (128, 64, 32):
        flow = layers.Dropout(0.2)(layers.Dense(units, activation="relu")(flow))
    return keras.Model(counts, layers.Dense(1)(flow), name="dnn_cnn")


def cnn_cbam(side: int | None) -> Any:
    """Table 1 of the CNN-CBAM paper. With no `side` it takes pictures of any size."""
    pixels = flow = keras.Input((side, side, 3), name="pixels")
    for block, filters in enumerate((32, 64, 128), start=1):
        last = block == 3
        flow = layers.Conv2D(filters, 3, padding="same", activation="elu")(flow)
        flow = layers.BatchNormalization(momentum=BATCH_NORM_MOMENTUM)(flow)
        flow = layers.Conv2D(filters, 3, padding="same", activation="elu")(flow)
        if not last:
            flow = layers.BatchNormalization(momentum=BATCH_NORM_MOMENTUM)(flow)
        flow = _spatial_attention(_channel_attention(flow, filters), f"attention_{block}")
        if not last:
            flow = layers.MaxPooling2D()(flow)
    embedding = layers.GlobalAveragePooling2D(name=EMBEDDING)(flow)
    return keras.Model(pixels, layers.Dense(1)(embedding), name="cnn_cbam")


def _channel_attention(features: Any, channels: int) -> Any:
    squeeze, expand = layers.Dense(channels // ATTENTION_REDUCTION, activation="relu"), layers.Dense(channels)
    mean = expand(squeeze(layers.GlobalAveragePooling2D()(features)))
    peak = expand(squeeze(layers.GlobalMaxPooling2D()(features)))
    return features * layers.Reshape((1, 1, channels))(ops.sigmoid(mean + peak))


def _spatial_attention(features: Any, name: str) -> Any:
    summary = ops.concatenate([ops.mean(features, -1, keepdims=True), ops.max(features, -1, keepdims=True)], -1)
    return features * layers.Conv2D(1, 7, padding="same", activation="sigmoid", name=name)(summary)
