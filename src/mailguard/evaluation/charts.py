"""The report's charts, as SVG. No text from mail gets into them."""

import io
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mailguard.evaluation.answers import Answers, Curve
from mailguard.evaluation.experiment import Evaluation
from mailguard.evaluation.metrics import LOST_HAM, roc

_HAM, _SPAM = "#2b6cb0", "#dd6b20"
_MOST_POINTS = 100


def roc_chart(evaluations: Sequence[Evaluation], *, logarithmic: bool) -> str:
    """A dot marks where each method decides. On the logarithmic scale, nothing lost lies on the left edge."""
    axes = _axes("ROC, where it matters for mail" if logarithmic else "ROC", "Legitimate lost", "Spam caught")
    edge = LOST_HAM / 10 if logarithmic else 0.0
    for evaluation in evaluations:
        lost, caught = roc(evaluation.answers)
        [line] = axes.plot(np.maximum(lost, edge), caught, label=evaluation.method)
        alarms, recall = (evaluation.overall.estimates[name] for name in ("false_alarm_rate", "recall"))
        if alarms and recall:
            axes.plot(max(alarms.value, edge), recall.value, "o", color=line.get_color())
    if logarithmic:
        axes.set_xscale("log")
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return _svg(axes)


def histogram(answers: Answers, noun: str) -> str:
    axes = _axes("Scores", "Score", f"{noun.title()}s")
    scores = [answers.scores[~answers.is_spam], answers.scores[answers.is_spam]]
    axes.hist(scores, bins=25, range=(0, 1), log=True, color=[_HAM, _SPAM], label=["legitimate", "spam"])
    axes.set_ylim(bottom=0.7)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_minor_formatter("")
    axes.legend(loc="upper center")
    return _svg(axes)


def learning_chart(curves: Sequence[Curve]) -> str:
    """One measure, with a line a fold. Long curves are averaged down to a length that can be read."""
    axes = _axes("Learning curve", curves[0].unit.capitalize(), curves[0].measure.capitalize())
    for curve in curves:
        points = np.column_stack([curve.places or range(1, len(curve.values) + 1), curve.values])
        means = np.array([some.mean(axis=0) for some in np.array_split(points, min(len(points), _MOST_POINTS))])
        axes.plot(*means.T, marker="o" if curve.places else "")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _svg(axes)


def _axes(title: str, across: str, up: str) -> Axes:
    axes = Figure(figsize=(5, 3.5), layout="constrained").add_subplot(title=title, xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    return axes


def _svg(axes: Axes) -> str:
    written = io.StringIO()
    figure = axes.get_figure(root=True)
    assert figure
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mailguard"}):
        figure.savefig(written, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + written.getvalue().partition("<svg")[2]
