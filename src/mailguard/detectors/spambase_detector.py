"""What the methods on Spambase's features share: all but the classifier."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from mailguard import spambase
from mailguard.arrays import Floats
from mailguard.bundle import Part
from mailguard.errors import ModelError
from mailguard.message import Message
from mailguard.table import Table


def compressed(values: Floats) -> Floats:
    """Logarithms, because the features are mostly zero with a long tail. Other tables may have negative cells."""
    return np.asarray(np.sign(values) * np.log1p(np.abs(values, dtype=np.float64)))


class SpambaseDetector(ABC):
    def __init__(self, part: Part) -> None:
        self.part = part
        self._columns: list[str] = part.settings["columns"]

    @abstractmethod
    def judge(self, inputs: Floats) -> Floats:
        """Margins for the `compressed` values of the model's columns."""

    def applies(self, message: Message) -> bool:
        return bool(message.subject or message.text)

    def margins(self, messages: Sequence[Message]) -> Floats:
        return self.judge(self._inputs(messages))

    def table_margins(self, table: Table) -> Floats:
        table = spambase.with_usual_names(table)
        if missing := [name for name in self._columns if name not in table.columns]:
            raise ModelError(f"The model needs a column {missing[0]}. Give it a table like the one it was trained on.")
        return self.judge(compressed(table.pick(self._columns)))

    def evidence(self, message: Message) -> list[tuple[str, float]]:
        """A feature's pull is how far the margin falls when it is zero."""
        [inputs] = self._inputs([message])
        *margins, whole = self.judge(inputs * (1 - np.eye(len(inputs) + 1, len(inputs)))).tolist()
        return [(name, whole - rest) for name, rest, value in zip(self._columns, margins, inputs, strict=True) if value]

    def _inputs(self, messages: Sequence[Message]) -> Floats:
        values = np.array([spambase.features(message) for message in messages], dtype=np.float32)
        return compressed(values[:, [spambase.COLUMNS.index(name) for name in self._columns]])
