"""What the trainers on Spambase's features share: all but the classifier and the choice of features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from mailguard import spambase
from mailguard.arrays import Flags, Floats
from mailguard.bundle import Part
from mailguard.detectors.spambase_detector import compressed
from mailguard.table import Table
from mailguard.training.examples import Example, Run, labels_of, smaller_class

MIN_EACH = 5
NEEDS = f"{MIN_EACH + 2} legitimate and {MIN_EACH + 2} spam messages with text"
TABLE = "Spambase's 57 features"


@dataclass(frozen=True)
class SpambaseTrainer:
    classifier: Callable[[Floats, Flags, Run], Part]
    choose: Callable[[Floats, Flags, Run], Flags] | None = None

    def fit(self, examples: Sequence[Example], run: Run, base: Part | None) -> Part | None:
        examples = [example for example in examples if example.message.subject or example.message.text]
        if smaller_class(is_spam := labels_of(examples)) < MIN_EACH:
            return base
        values = np.array([spambase.features(example.message) for example in examples], dtype=np.float32)
        return self.fit_table(Table(spambase.COLUMNS, values, is_spam, np.arange(len(values))), run)

    def fit_table(self, table: Table, run: Run) -> Part:
        table = spambase.with_usual_names(table)
        inputs = compressed(table.values)
        kept = self.choose(inputs, table.is_spam, run) if self.choose else np.ones(inputs.shape[1], dtype=bool)
        part = self.classifier(inputs[:, kept], table.is_spam, run)
        return replace(part, settings={**part.settings, "columns": list(compress(table.columns, kept))})
