"""Training the shipped word and picture detectors, which never see the mail that later calibrates them."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from mailguard.bundle import MANIFEST, Bundle, Part, load_bundle, save_bundle
from mailguard.training.examples import Example, Run
from mailguard.training.methods import cnn_cbam_svm, trainer_of
from mailguard.training.picture_variation import draw_balanced
from mailguard.training.shipped.mail_sources import MailSources, read_written, text_examples
from mailguard.training.shipped.picture_sources import PictureSources

PICTURES_SHOWN = 60_000
PICTURES_FOR_SVM = 5000
DRAWN_MAIL = [f"written/{kind}" for kind in ("finance", "institutions", "newsletters", "offers", "orders", "work")]


def train_detectors(data: Path, written: Path, work: Path, run: Run) -> dict[str, Part]:
    """Each finished detector is kept in `work`, and taken from there by a later run."""

    @cache
    def examples() -> list[Example]:
        run.progress("Reading mail", 0, None)
        sources = MailSources(data / "mail")
        return text_examples([*read_written(written), *sources.read(*sources.training)])

    def kept(name: str, fit: Callable[[], Part | None]) -> Part:
        if not (work / name / MANIFEST).exists():
            part = fit()
            assert part
            save_bundle(Bundle({name: part}, {}, name), work / name)
        return load_bundle(work / name).parts[name]

    return {
        "ngram": kept("ngram", lambda: trainer_of("ngram").fit(examples(), run, None)),
        "dnn-cnn": kept("dnn-cnn", lambda: trainer_of("dnn-cnn").fit(examples(), run, None)),
        "cnn-cbam-svm": kept("cnn-cbam-svm", lambda: _train_pictures(data / "images", written, work, run)),
    }


def _train_pictures(images: Path, written: Path, work: Path, run: Run) -> Part:
    sources = PictureSources(images, [one.message.text for one in read_written(written) if one.source in DRAWN_MAIL])
    network = cnn_cbam_svm.fit_network(
        sources.draw, pictures_shown=PICTURES_SHOWN, run=run, checkpoint=work / "cnn-cbam.weights.h5"
    )
    drawn, is_spam = draw_balanced(sources.draw, PICTURES_FOR_SVM, np.random.default_rng(run.seed))
    return cnn_cbam_svm.fit_svm(network, cnn_cbam_svm.embed(network, drawn, len(is_spam), run), is_spam)
