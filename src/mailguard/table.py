"""A labelled table: one message a row, already turned into numbers."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mailguard.arrays import Flags, Floats, Indices


@dataclass(frozen=True)
class Table:
    """`lines` are the rows' places in the file. Without a header the columns go by their numbers."""

    columns: Sequence[str]
    values: Floats
    is_spam: Flags
    lines: Indices
    columns_left_out: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.is_spam)

    def rows(self, wanted: Flags | Indices) -> Self:
        return replace(self, values=self.values[wanted], is_spam=self.is_spam[wanted], lines=self.lines[wanted])

    def short_fingerprints(self) -> NDArray[np.uint32]:
        """One a row, for `Bundle.seen`."""
        return np.array([zlib.crc32(row.tobytes()) for row in self.values], dtype=np.uint32)

    def pick(self, names: Sequence[str]) -> Floats:
        """These columns, in this order. One that the table lacks is all zeros."""
        place = {name: column for column, name in enumerate(self.columns)}
        return np.pad(self.values, ((0, 0), (0, 1)))[:, [place.get(name, -1) for name in names]]


def duplicate_rows(values: Floats) -> Indices:
    """For each row, the index of the first one with the same values."""
    first_with: dict[bytes, int] = {}
    return np.array([first_with.setdefault(row.tobytes(), index) for index, row in enumerate(values)], dtype=np.intp)
