"""What `mailguard train TABLE` does: find the method whose features the table holds, fit, calibrate and check."""

from dataclasses import replace

import numpy as np

from mailguard.arrays import Floats, probability
from mailguard.bundle import Bundle
from mailguard.detectors import METHODS, TableDetector, load_detector
from mailguard.errors import ModelError, TrainingError
from mailguard.fusion import FUSED
from mailguard.scanner import Judgement
from mailguard.table import Table, duplicate_rows
from mailguard.training.dealing import deal
from mailguard.training.deciding import calibrate, decide_alone
from mailguard.training.examples import Run, smaller_class
from mailguard.training.methods import TableTrainer, trainer_of
from mailguard.training.personal import Outcome, notes_on, objection_to
from mailguard.training.tally import count_up

MIN_EACH = 10
# To fit on, to calibrate on and to check on.
SHARES = (0.8, 0.1, 0.1)


def table_trainers() -> dict[str, TableTrainer]:
    return {name: trainer for name in METHODS if isinstance(trainer := trainer_of(name), TableTrainer)}


def table_trainer(method: str) -> TableTrainer:
    trainer = None if method == FUSED else trainer_of(method)
    if not isinstance(trainer, TableTrainer):
        raise TrainingError(f"{method} needs mail, not a table. For a table choose from {', '.join(table_trainers())}.")
    return trainer


def suited_method(table: Table) -> str | None:
    """The first method that can compute the table's columns from a message."""
    return next((name for name, trainer in table_trainers().items() if trainer.suits(table)), None)


def train_on_table(table: Table, run: Run, method: str | None = None) -> Outcome:
    if not (method := method or suited_method(table)):
        kinds = ", or of ".join(dict.fromkeys(trainer.TABLE for trainer in table_trainers().values()))
        raise TrainingError(f"No method can compute this table's columns from mail. Give a table of {kinds}.")
    trainer = table_trainer(method)
    if not trainer.suits(table):
        raise TrainingError(f"{method} cannot compute this table's columns from mail. Give it {trainer.TABLE}.")
    groups = duplicate_rows(table.values)
    if smaller_class(table.is_spam[np.unique(groups)]) < MIN_EACH:
        raise TrainingError(f"Too little to train on: {MIN_EACH} different rows of each label are needed. Add rows.")
    part_of = deal(groups, table.is_spam, SHARES, run.seed)
    fitting, calibrating, checking = (table.rows(part_of == index) for index in range(len(SHARES)))

    part = trainer.fit_table(fitting, run)
    margins = _margins(method, Bundle({method: part}, {}, method), calibrating)
    calibration = calibrate(margins, calibrating.is_spam, np.ones(len(margins)), part.calibration)
    decision = decide_alone(method, calibration.apply(margins), calibrating.is_spam)
    bundle = Bundle({method: replace(part, calibration=calibration)}, {method: decision}, method)
    after = count_up(judge_table(bundle, method, checking), checking.is_spam)
    notes = notes_on(table.is_spam, run, after, from_scratch=True)
    return Outcome(
        replace(bundle, notes=notes, seen=np.unique(table.rows(part_of < 2).short_fingerprints())),
        None,
        after,
        objection_to(None, after),
    )


def judge_table(bundle: Bundle, method: str, table: Table) -> list[Judgement]:
    """What `Scanner.judge` is to messages."""
    log_odds = _margins(method, bundle, table)
    log_odds = bundle.parts[method].calibration.apply(log_odds)
    decision, chances = bundle.decisions[method], probability(log_odds).tolist()
    return [
        Judgement(decision.verdict(odds), chance, {method: chance})
        for odds, chance in zip(log_odds.tolist(), chances, strict=True)
    ]


def _margins(method: str, bundle: Bundle, table: Table) -> Floats:
    detector = load_detector(method, bundle.parts[method]) if method in bundle.parts else None
    if not isinstance(detector, TableDetector):
        raise ModelError(f"This model cannot judge a table by {method}. Give it mail, or choose another --method.")
    return detector.table_margins(table)
