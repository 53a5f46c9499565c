"""One HTML page that needs no other file and no network. Mail text is escaped, and pictures are encoded anew."""

import base64
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from PIL import Image

from mailguard.arrays import Floats
from mailguard.errors import EvaluationError
from mailguard.evaluation import charts, summary
from mailguard.evaluation.answers import Answers, Curve
from mailguard.evaluation.attention import picture_of
from mailguard.evaluation.datasets import DataSet
from mailguard.evaluation.experiment import Evaluation, Experiment

MISTAKES_A_KIND = 10
_EXCERPT = 240


@dataclass(frozen=True)
class _Shown:
    """A tested example as the page shows it. Pictures are data URIs."""

    is_spam: bool
    score: float
    origin: str
    sender: str
    subject: str
    excerpt: str
    picture: str | None
    maps: Sequence[str]


def check_report_path(path: Path) -> None:
    """Refuse a place that cannot be written, before the work starts."""
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise EvaluationError(f"Cannot write the report to {path}. Name a file in a folder that you can write to.")


def write_report(path: Path, experiment: Experiment, evaluations: Sequence[Evaluation], split_words: str) -> None:
    """The page quotes mail, so only its owner may read it."""
    noun = experiment.data.noun
    ranked = [evaluation for evaluation in evaluations if evaluation.overall.estimates["auc"]]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = templates.get_template("report.html").render(
        headlines=[summary.headline(evaluation, noun) for evaluation in evaluations],
        caveats=summary.caveats(evaluations, noun),
        split_words=split_words,
        overall=summary.overall_rows(evaluations),
        rocs=[charts.roc_chart(ranked, logarithmic=scale) for scale in (False, True) if ranked],
        fold_headings=[*summary.FOLD_HEADINGS, *summary.CONFUSION_HEADINGS],
        fold_legend=summary.FOLD_LEGEND,
        methods=[_section(experiment, evaluation) for evaluation in evaluations],
    )
    try:
        path.touch(mode=0o600)
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise EvaluationError(f"Cannot write the report to {path}: {error.strerror}. Name another file.") from error


def _section(experiment: Experiment, evaluation: Evaluation) -> dict[str, Any]:
    data, first = experiment.data, evaluation.folds[0]
    curves: dict[str, list[Curve]] = {}
    for curve in experiment.curves(evaluation):
        curves.setdefault(curve.measure, []).append(curve)
    return {
        "name": evaluation.method,
        "confusion": evaluation.overall.confusion,
        "charts": [charts.histogram(evaluation.answers, data.noun), *map(charts.learning_chart, curves.values())],
        "folds": summary.fold_rows(evaluation, in_full=True) if len(evaluation.folds) > 1 else [],
        "lost": _mistakes(data, evaluation.answers, spam=False),
        "missed": _mistakes(data, evaluation.answers, spam=True),
        "attention": [_shown(data, first.answers, entry, maps) for entry, maps in first.attention.items()],
    }


def _mistakes(data: DataSet, answers: Answers, *, spam: bool) -> list[_Shown]:
    """Each example once, however often it was tested."""
    worst: dict[int, int] = {}
    for entry in answers.worst_first(spam=spam):
        if answers.flagged[entry] != spam and len(worst) < MISTAKES_A_KIND:
            worst.setdefault(answers.rows[entry], entry)
    return [_shown(data, answers, entry) for entry in worst.values()]


def _shown(data: DataSet, answers: Answers, entry: int, maps: Floats | Sequence[Floats] = ()) -> _Shown:
    item = data.item(answers.rows[entry])
    message, picture = item.message, picture_of(item)
    return _Shown(
        is_spam=answers.is_spam[entry],
        score=answers.scores[entry],
        origin=item.origin,
        sender=message.header("from")[:_EXCERPT] if message else "",
        subject=message.subject[:_EXCERPT] if message else "",
        excerpt=" ".join(message.text.split(None, _EXCERPT))[:_EXCERPT] if message else "",
        picture=_data_uri(picture) if picture else None,
        maps=[_data_uri(_tinted(picture, one)) for one in maps] if picture else [],
    )


def _tinted(picture: Image.Image, attention: Floats) -> Image.Image:
    stretched = (attention - attention.min()) / max(np.ptp(attention), 1e-6)
    colours = Image.fromarray(matplotlib.colormaps["inferno"](stretched, bytes=True)).convert("RGB")
    return Image.blend(picture.convert("L").convert("RGB"), colours, 0.7)


def _data_uri(picture: Image.Image) -> str:
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=85, comment=b"")
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
