"""An SVM on a frozen ImageNet network, whose weights come from Hugging Face or a folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from mailguard.bundle import Part
from mailguard.detectors.cnn_cbam_svm import CnnCbamSvm
from mailguard.errors import ModelError
from mailguard.training.examples import Example, Run
from mailguard.training.picture_features import fit_on_pictures, has_enough
from mailguard.training.svm import svm_part

WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Backbone:
    """What the weights of one of timm's networks do not tell about it."""

    repository: str
    stem_channels: int
    strides: tuple[int, ...]
    """That of the first block of each stage."""
    activation: Literal["relu6", "silu"]
    mean: tuple[float, ...]
    spread: tuple[float, ...]
    epsilon: float
    pads_as_tensorflow: bool

    def fit(self, examples: Sequence[Example], run: Run, base: Part | None) -> Part | None:
        if not has_enough(examples):
            return base
        run.progress(f"Loading {self.repository}", 0, None)
        network = frozen_network(self, run.weights)
        features = CnnCbamSvm(Part(network=network)).features
        part = fit_on_pictures(examples, run, features, partial(svm_part, one_scale=True))
        return replace(part, network=network) if part else base


@lru_cache(maxsize=2)
def frozen_network(backbone: Backbone, folder: Path | None) -> bytes:
    """As ONNX, from pixels to the pooled vector."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from mailguard.training.timm_graph import timm_graph

    file = folder / WEIGHTS_FILE if folder else download(backbone.repository)
    try:
        return timm_graph(load_file(file), backbone)
    except (OSError, SafetensorError, LookupError, ValueError, TypeError) as error:
        raise ModelError(
            f"{file} is missing or does not hold the weights of {backbone.repository}. "
            f"Get it from huggingface.co/{backbone.repository}, and name its folder with --weights."
        ) from error


def download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, WEIGHTS_FILE))
    except Exception as error:  # the client passes on its HTTP library's errors, which share no base with its own
        raise ModelError(
            f"Cannot fetch {repository} from huggingface.co ({type(error).__name__}). "
            f"Check the connection, or name a folder that holds its {WEIGHTS_FILE} with --weights."
        ) from error
