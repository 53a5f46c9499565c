"""One module a method, each a `Trainer`."""

from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, cast, runtime_checkable

from mailguard.bundle import Part
from mailguard.detectors import module_name
from mailguard.fusion import Vote
from mailguard.table import Table
from mailguard.training.examples import Example, Run


class Trainer(Protocol):
    COSTLY: bool
    """Whether it is fitted only once a training, and not again for each fold."""
    NEEDS: str
    """The least data that it can start from, in words."""
    VOTE: Vote | None
    """Its say in `fused` before any data has spoken, or None if it is no part of that."""

    def fit(self, examples: Sequence[Example], run: Run, base: Part | None) -> Part | None:
        """Build on `base`, if there is one. With too little data to gain by, return `base` itself."""


@runtime_checkable
class TableTrainer(Protocol):
    """A trainer that can also start from a table."""

    TABLE: str
    """The kind of table that `suits` it, in words."""

    def suits(self, table: Table) -> bool:
        """Whether its detector can compute these columns from a message."""

    def fit_table(self, table: Table, run: Run) -> Part:
        """A table that does not suit it gives a model that can judge only more rows of that kind."""


def trainer_of(method: str) -> Trainer:
    return cast(Trainer, import_module(f"{__name__}.{module_name(method)}"))
