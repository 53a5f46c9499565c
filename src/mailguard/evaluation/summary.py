"""An evaluation in words, as rows of a table, and as a JSON record. The terminal and the report share these."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from mailguard.evaluation.datasets import Procedure
from mailguard.evaluation.experiment import Evaluation
from mailguard.evaluation.metrics import HEADINGS, LOST_HAM, Estimate, Figures

CONFUSION_HEADINGS = ("Ham kept", "Ham lost", "Spam missed", "Spam caught")
FOLD_HEADINGS = ("Fold", "Accuracy", "Precision", "Recall", "F1", "Lost", "AUC", "At 0.1%")
FOLD_LEGEND = '"Lost" is the false-alarm rate, "At 0.1%" the spam missed at 0.1% lost ham.'
_FOLD_FIGURES = [name for name in HEADINGS if name != "balanced_accuracy"]


def headline(evaluation: Evaluation, noun: str) -> str:
    """The answer to "how much real mail would I lose?"."""
    figures = evaluation.overall
    lost, caught = figures.estimates["false_alarm_rate"], figures.estimates["recall"]
    clauses = []
    if lost:
        share = f"about {_per_thousand(lost.value)} in 1,000" if lost.value else "none of these"
        clauses.append(f"lose {share} legitimate {noun}s (it could be up to {_per_thousand(lost.high)} in 1,000)")
    if caught:
        clauses.append(f"catch {caught.value:.1%} of the spam")
    return f"With {evaluation.method} you would {' and '.join(clauses)}."


def caveats(evaluations: Sequence[Evaluation], noun: str) -> list[str]:
    """What has to be known to read the figures rightly."""
    found = []
    for evaluation in evaluations:
        method, answers = evaluation.method, evaluation.answers
        if evaluation.seen:
            is_fixed = evaluation.procedure is Procedure.FIXED
            found.append(
                f"{'This' if is_fixed else 'The shipped'} model has seen {evaluation.seen:,} of the tested {noun}s in "
                f"training, so the figures are too good. {'Test on other data' if is_fixed else 'Add --from-scratch'}."
            )
        if evaluation.procedure is Procedure.PAPER:
            found.append("Single methods decide at even odds here, as in the papers. `train` sets a stricter cut-off.")
        if silent := len(np.unique(answers.rows[answers.silent])):
            found.append(f"{method} had no opinion on {silent:,} of the {noun}s, which count as not spam.")
        if 0 < (ham := len(np.unique(answers.rows[~answers.is_spam]))) < 1 / LOST_HAM:
            found.append(f"With only {ham:,} legitimate {noun}s tested, {LOST_HAM:.1%} lost means none lost.")
    return list(dict.fromkeys(found))


def overall_rows(evaluations: Sequence[Evaluation]) -> list[list[str]]:
    """A row a figure, and after its heading a column a method."""
    overall = [evaluation.overall for evaluation in evaluations]
    counts = zip(*([*asdict(some.confusion).values(), some.unsure] for some in overall), strict=True)
    return [
        *(
            [heading, *(_with_interval(name, some.estimates[name]) for some in overall)]
            for name, heading in HEADINGS.items()
        ),
        *(
            [heading, *(f"{count:,}" for count in row)]
            for heading, row in zip((*CONFUSION_HEADINGS, "Unsure (not moved)"), counts, strict=True)
        ),
    ]


def fold_rows(evaluation: Evaluation, *, in_full: bool = False) -> list[list[str]]:
    """Under `FOLD_HEADINGS`. `in_full` adds the intervals, and columns for `CONFUSION_HEADINGS`."""

    def cell(name: str, estimate: Estimate | None) -> str:
        return _with_interval(name, estimate) if in_full or not estimate else _shown(name, estimate.value)

    return [
        [
            str(number),
            *(cell(name, figures.estimates[name]) for name in _FOLD_FIGURES),
            *(f"{count:,}" for count in asdict(figures.confusion).values() if in_full),
        ]
        for number, figures in enumerate(evaluation.by_fold, start=1)
    ]


def end_of_training(evaluation: Evaluation) -> dict[str, float]:
    """Where each learning curve ended, as the mean over the folds."""
    ends: dict[str, list[float]] = {}
    for curve in (curve for fold in evaluation.folds for curve in fold.curves if curve.values):
        ends.setdefault(curve.measure, []).append(curve.values[-1])
    return {measure: float(np.mean(values)) for measure, values in ends.items()}


def record(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "method": evaluation.method,
        **_figures_record(evaluation.overall),
        "procedure": evaluation.procedure,
        "seen": evaluation.seen,
        "training": end_of_training(evaluation),
        "folds": [_figures_record(figures) for figures in evaluation.by_fold],
    }


def _figures_record(figures: Figures) -> dict[str, Any]:
    return {
        **{name: estimate and estimate.value for name, estimate in figures.estimates.items()},
        "intervals": {name: estimate and [estimate.low, estimate.high] for name, estimate in figures.estimates.items()},
        "confusion": asdict(figures.confusion),
        "unsure": figures.unsure,
        "no_opinion": figures.no_opinion,
    }


def _per_thousand(share: float) -> str:
    return f"{1000 * share:,.0f}" if share >= 0.01 else f"{1000 * share:.2g}"


def _shown(name: str, value: float) -> str:
    return f"{value:.4f}" if name == "auc" else f"{value:.2%}"


def _with_interval(name: str, estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    low, high = (_shown(name, bound).removesuffix("%") for bound in (estimate.low, estimate.high))
    return f"{_shown(name, estimate.value)} ({low}-{high})"
