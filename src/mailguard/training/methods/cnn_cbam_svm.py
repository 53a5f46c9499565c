"""Training `cnn-cbam-svm`: the network, then an SVM on its pooled vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from mailguard.arrays import Flags, Floats
from mailguard.bundle import Part
from mailguard.detectors.cnn_cbam_svm import SIDE, network_input
from mailguard.fusion import Vote
from mailguard.inference import Network
from mailguard.training.examples import Example, Run, labels_of, smaller_class
from mailguard.training.picture_features import main_picture
from mailguard.training.picture_variation import Draw, draw_balanced, rearrange
from mailguard.training.svm import svm_part

MIN_EACH = 12
# The shipped network stays, since it has seen far more kinds of picture than one mailbox has. Its SVM is refitted.
MIN_EACH_TO_REFIT = 100
COSTLY = True
NEEDS = "20 legitimate and 20 spam pictures"
# A harmless picture says nothing, because any spammer can attach one.
VOTE: Vote | None = Vote(weight=0.8, lowest=0, highest=10)

EPOCHS = 15
SVM_COST = 1.0
SAMPLES_FOR_EXPORT = 192


def fit(examples: Sequence[Example], run: Run, base: Part | None) -> Part | None:
    needed = MIN_EACH_TO_REFIT if base else MIN_EACH
    examples = [example for example in examples if example.message.pictures]
    if smaller_class(labels_of(examples)) < needed:
        return base
    decoded = [(picture, example.is_spam) for example in examples if (picture := main_picture(example.message, SIDE))]
    pictures, is_spam = [picture for picture, _ in decoded], np.array([label for _, label in decoded], dtype=bool)
    if smaller_class(is_spam) < needed:
        return base
    if base and base.network:
        embeddings = embed(base, pictures, len(pictures), run)
        # The support vectors stand in for all the pictures that the old SVM was fitted on.
        remembered = base.arrays["support"] * base.arrays["spread"] + base.arrays["mean"]
        labels = np.concatenate([is_spam, base.arrays["coefficients"] > 0])
        return replace(fit_svm(base, np.vstack([embeddings, remembered]), labels), calibration=base.calibration)

    def draw(spam: bool, random: np.random.Generator) -> Image.Image:
        return rearrange(pictures[random.choice(np.flatnonzero(is_spam == spam))], random)

    network = fit_network(draw, pictures_shown=(run.epochs or EPOCHS) * len(pictures), run=run)
    return fit_svm(network, embed(network, pictures, len(pictures), run), is_spam)


def fit_network(draw: Draw, *, pictures_shown: int, run: Run, checkpoint: Path | None = None) -> Part:
    """A part that has no SVM yet."""
    from mailguard.training import onnx_layouts
    from mailguard.training.export import export
    from mailguard.training.picture_network import train_embedding

    network = train_embedding(draw, pictures_shown=pictures_shown, run=run, checkpoint=checkpoint)
    samples, _ = draw_balanced(draw, min(pictures_shown, SAMPLES_FOR_EXPORT), np.random.default_rng(run.seed))
    compact, exact = export(network, onnx_layouts.cnn_cbam, network_input(samples))
    return Part(network=compact, exact_network=exact)


def embed(part: Part, pictures: Iterable[Image.Image], count: int, run: Run) -> Floats:
    assert part.network
    pooled, rows = Network(part.network, batch=1), []
    for done, picture in enumerate(pictures, start=1):
        rows.append(pooled(network_input([picture])))
        run.progress("Fitting the picture SVM", done, count)
    return np.vstack(rows)


def fit_svm(part: Part, embeddings: Floats, is_spam: Flags) -> Part:
    return replace(svm_part(embeddings, is_spam, cost=SVM_COST), network=part.network, exact_network=part.exact_network)
