import numpy as np
import pytest

from mailguard.training.whitening import whitening_weights

SHAPE = (3, 3, 3, 32)


def outputs(pixels, kernel, bias):
    patches = np.lib.stride_tricks.sliding_window_view(pixels, SHAPE[:3], axis=(1, 2, 3))
    return patches.reshape(-1, 27) @ kernel.reshape(27, -1) + bias


def smooth_pictures(seed):
    """As in photos, pictures differ far more than neighbouring pixels do."""
    random = np.random.default_rng(seed)
    return random.random((500, 1, 1, 3)) + random.normal(0, 0.03, (500, 24, 24, 3))


def test_whitened_outputs_are_centred_and_equally_strong_on_new_pictures():
    found = outputs(smooth_pictures(1), *whitening_weights(smooth_pictures(0), SHAPE))
    assert found.mean(axis=0) == pytest.approx(np.zeros(32), abs=0.15)
    assert found.std(axis=0) == pytest.approx(np.full(32, 0.7), abs=0.1)


def test_blank_pictures_give_weights_that_bear_rounding_noise():
    kernel, bias = whitening_weights(np.ones((4, 24, 24, 3)), SHAPE)
    noisy = 1 - np.random.default_rng(0).integers(2, size=(4, 24, 24, 3)) / 255
    assert outputs(noisy, kernel, bias).std(axis=0).max() < 1


def test_muon_steps_equally_far_in_a_kernels_weak_and_strong_directions():
    """Fails if Keras renames the methods that ConvolutionMuon overrides."""
    from mailguard.training.backend import keras
    from mailguard.training.muon import ConvolutionMuon

    random = np.random.default_rng(0)
    gradient = random.normal(size=(3, 3, 8, 4)) @ np.diag([10, 3, 1, 1]) @ np.linalg.qr(random.normal(size=(4, 4)))[0]
    kernel = keras.Variable(np.zeros(gradient.shape), dtype="float32")
    ConvolutionMuon(1.0).apply([keras.ops.convert_to_tensor(gradient, "float32")], [kernel])
    strengths = np.linalg.svd(kernel.numpy().reshape(-1, 4), compute_uv=False)
    assert strengths.max() < 2 * strengths.min()
    assert (kernel.numpy() * gradient).sum() < 0
