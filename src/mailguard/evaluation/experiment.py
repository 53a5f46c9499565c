"""Running methods over the same splits. A training is handed the training rows and nothing else."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version

import numpy as np

from mailguard.arrays import Indices
from mailguard.bundle import Bundle
from mailguard.errors import TrainingError
from mailguard.evaluation.answers import Answers, Curve, Fold
from mailguard.evaluation.attention import attention_maps
from mailguard.evaluation.datasets import DataSet, Procedure
from mailguard.evaluation.metrics import Figures, figures_of
from mailguard.evaluation.saved_folds import SavedFolds
from mailguard.evaluation.splits import Split
from mailguard.training.examples import Run

SHARES_FOR_CURVE = (1 / 8, 1 / 4, 1 / 2)

OnFold = Callable[[str, int, bool], None]
"""Called with the method, the number of the fold that it has finished, and whether an earlier run had saved that."""


@dataclass(frozen=True)
class Evaluation:
    """One method's results. `seen` counts the tested examples that the model or its base had been fitted on."""

    method: str
    procedure: Procedure
    folds: Sequence[Fold]
    groups: Indices
    seen: int

    @cached_property
    def answers(self) -> Answers:
        return Answers.pooled([fold.answers for fold in self.folds])

    @cached_property
    def overall(self) -> Figures:
        return figures_of(self.answers, self.groups)

    @cached_property
    def by_fold(self) -> list[Figures]:
        return [figures_of(fold.answers, self.groups) for fold in self.folds]


@dataclass(frozen=True)
class Experiment:
    """Each training builds on `model`, if there is one. With `fixed` there is no training, and `model` is tested."""

    data: DataSet
    groups: Indices
    splits: Sequence[Split]
    model: Bundle | None = None
    fixed: bool = False
    run: Run = field(default_factory=Run)
    saved: SavedFolds = field(default_factory=SavedFolds)

    def evaluate(self, methods: Sequence[str], on_fold: OnFold = lambda *_: None) -> list[Evaluation]:
        procedures = {method: Procedure.FIXED if self.fixed else self.data.procedure(method) for method in methods}
        folds: dict[str, list[Fold]] = {method: [] for method in methods}
        for number, split in enumerate(self.splits, start=1):
            for method in folds:
                fold, was_saved = self._fold(method, split)
                folds[method].append(fold)
                on_fold(method, number, was_saved)
        return [Evaluation(name, procedures[name], folds[name], self.groups, self._seen(name)) for name in folds]

    def curves(self, evaluation: Evaluation) -> list[Curve]:
        """Those that the trainings left. A method that leaves none is fitted again on parts of the first fold."""
        if (recorded := [curve for fold in evaluation.folds for curve in fold.curves]) or self.fixed:
            return recorded
        answers = {}
        for split in (self.splits[0].thinned(share, self.data.is_spam) for share in SHARES_FOR_CURVE):
            with suppress(TrainingError):
                answers[len(split.train)] = self._fold(evaluation.method, split)[0].answers
        answers[len(self.splits[0].train)] = evaluation.folds[0].answers
        errors = [float(np.mean(some.flagged != some.is_spam)) for some in answers.values()]
        return [Curve("share of the test part judged wrongly", f"{self.data.noun}s trained on", errors, list(answers))]

    def _fold(self, method: str, split: Split) -> tuple[Fold, bool]:
        key = self._key(method, split)
        if fold := self.saved.load(key):
            return fold, True
        curves = {}

        def record(measure: str, unit: str, values: Sequence[float]) -> None:
            curves[measure] = Curve(measure, unit, values)

        run = replace(self.run, seed=split.seed, record=record)
        bundle = self.model if self.model and self.fixed else self.data.fit(method, split.train, run, self.model)
        answers = Answers.of(
            split.test, self.data.is_spam[split.test], self.data.judge(bundle, method, split.test, run)
        )
        attention = attention_maps(bundle, method, self.data, answers) if split is self.splits[0] else {}
        self.saved.save(key, fold := Fold(answers, list(curves.values()), attention))
        return fold, False

    def _seen(self, method: str) -> int:
        if not self.model or method not in self.model.decisions:
            return 0
        tested = np.unique(np.concatenate([split.test for split in self.splits]))
        return int(self.data.seen_by(self.model)[tested].sum())

    def _key(self, method: str, split: Split) -> str:
        """Names everything that a fold's result depends on."""
        model = self.model and (self.model.decisions, [part.calibration for part in self.model.parts.values()])
        settings = (version("mailguard"), method, split.seed, len(split.train), self.run.epochs, self.run.weights)
        described = repr((settings, model, self.fixed)).encode()
        return hashlib.sha256(described + self.data.digest + split.train.tobytes() + split.test.tobytes()).hexdigest()
