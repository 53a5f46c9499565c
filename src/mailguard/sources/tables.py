"""CSV as programs, spreadsheets and people save it -> `Table`. A row is a message's features and its label."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.errors import SourceError
from mailguard.sources.discovery import discover
from mailguard.sources.table_cells import decimal_marks, is_number, label, number
from mailguard.table import Table

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 30
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
TABLE_SUFFIXES = (".csv", ".tsv", ".data", *_WORKBOOKS)
_NAMES_OF_LABELS = ("label", "class", "prediction", "target", "category", "spam", "is_spam")
_NAMES_OF_ROW_NUMBERS = ("", "#", "id", "index", "no", "no.", "nr", "row", "email no.", "unnamed: 0")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def is_table(path: Path) -> bool:
    """Whether to read `path` as a table: it is named as one, or is a file that has content but no mail."""
    if not path.is_file():
        return False
    if path.suffix.lower() in TABLE_SUFFIXES:
        return True
    inventory = discover([path])
    return not inventory.shards and not inventory.warnings and path.stat().st_size > 0


def read_table(path: Path) -> Table:
    text = _text(path)
    try:
        separator = max(_SEPARATORS, key=lambda separator: _values_found(text, separator))
        separator = separator if _values_found(text, separator) else " "
        rows = list(_rows(text, separator))
    except csv.Error as error:
        raise SourceError(f"{path} is not a table ({error}). Check its quotation marks.") from error
    start = next((index for index, row in enumerate(rows) if _is_data(row.cells)), None)
    if start is None:
        raise SourceError(f"{path} holds neither mail nor rows of numbers that end in a label. Check the file.")
    # Above the data may stand titles, which are short, and units, which follow the names.
    header = max((row.cells for row in rows[:start]), key=_filled, default=[])
    header = header if 2 * _filled(header) > _filled(rows[start].cells) else []
    return _Sheet(path, separator, header, [row for row in rows[start:] if row.cells != header]).table()


def _text(path: Path) -> str:
    if path.suffix.lower() in _WORKBOOKS:
        raise SourceError(f'{path} is a workbook. Save the sheet as "CSV UTF-8".')
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SourceError(f'{path} is neither mail nor UTF-8 text. Save a table as "CSV UTF-8".') from error
    except OSError as error:
        raise SourceError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def _rows(text: str, separator: str) -> Iterator[_Row]:
    """The rows that hold anything, without the empty cells at their ends."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for written in reader:
        cells = list(map(str.strip, written))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield _Row(reader.line_num, cells)


def _values_found(text: str, separator: str) -> int:
    """csv.Sniffer takes decimal commas for separators and stumbles over titles. The right one gives most values."""
    ends = (row.cells[-100:] for row in islice(_rows(text, separator), _SAMPLE_ROWS))
    return sum(_is_value(cell) for cells in ends if _is_data(cells) for cell in cells)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_value(cell: str) -> bool:
    return is_number(cell) or label(cell) is not None


def _is_data(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    numbers_the_columns = len(filled) > 2 and filled == [str(column) for column in range(len(filled))]
    return len(filled) > 1 and 2 * sum(map(_is_value, filled)) > len(filled) and not numbers_the_columns


@dataclass
class _Sheet:
    path: Path
    separator: str
    header: list[str]
    rows: list[_Row]

    def table(self) -> Table:
        width = self._width()
        margin = min(next(column for column, cell in enumerate(row.cells) if cell) for row in self.rows)
        # In lower case, as the detectors read words. Spreadsheets also turn a column "true" into "TRUE".
        names = [name.lower() for name in self.header] or [f"column {column - margin + 1}" for column in range(width)]
        labelled = self._label_column(names, margin)
        is_spam = self._labels(labelled)
        others = [column for column in range(margin, width) if column != labelled]
        # A column with no number in it names or describes the rows.
        kept = [column for column in others if any(is_number(row.cells[column]) for row in self.rows)]
        if kept and self._numbers_the_rows(kept[0], names[kept[0]]):
            del kept[0]
        if not kept:
            raise SourceError(f"{self.path} has no column of numbers beside its label. Check the file.")
        left_out = sorted(set(others).difference(kept))
        return Table(
            columns=self._distinct([names[column] or f"column {column + 1}" for column in kept]),
            values=self._values(kept),
            is_spam=is_spam,
            lines=np.array([row.line for row in self.rows]),
            columns_left_out=[names[column] or f"column {column + 1}" for column in left_out],
        )

    def _width(self) -> int:
        width = int(np.bincount([len(row.cells) for row in self.rows]).argmax())
        if len(self.header) == width - 1:  # the label's column has no name, or (as R writes) that of the row names
            self.header = [*self.header, ""] if is_number(self.rows[0].cells[0]) else ["", *self.header]
        for row in self.rows:
            if len(row.cells) != width:
                raise self._error(
                    row, f"most rows have {width} cells, this one {len(row.cells)}. Complete or delete it"
                )
        if self.header and len(self.header) != width:
            raise self._error(
                self.rows[0], f"it has {width} cells and the header above has {len(self.header)}. Correct the header"
            )
        return width

    def _label_column(self, names: list[str], first: int) -> int:
        """The last, unless the header says otherwise. In a table of words, "class" may be just another word."""

        def holds_labels(column: int) -> bool:
            return all(label(row.cells[column]) is not None for row in self.rows)

        last = len(names) - 1
        named = [column for column, name in enumerate(names) if name in _NAMES_OF_LABELS]
        if last in named or len(named := list(filter(holds_labels, named))) != 1:
            return last
        return named[0] if named[0] == first or not holds_labels(last) else last

    def _labels(self, column: int) -> Flags:
        labels = [label(row.cells[column]) for row in self.rows]
        if None in labels:
            row = self.rows[labels.index(None)]
            cell = row.cells[column][:40]
            raise self._error(row, f"{cell!r} is no label. End the row in 1 or 0, or spam or ham, or delete it")
        return np.array(labels, dtype=bool)

    def _numbers_the_rows(self, column: int, name: str) -> bool:
        """Data sets are often sorted by label, so a row number would give the label away."""
        cells = [row.cells[column] for row in self.rows]
        if name in _NAMES_OF_ROW_NUMBERS and len(set(cells)) == len(cells):
            return True
        return any(
            (np.diff(np.array([number(cell, decimal) for cell in cells], dtype=float)) == 1).all() for decimal in ".,"
        )

    def _distinct(self, names: list[str]) -> list[str]:
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise SourceError(f"{self.path} has two columns named {twice!r}. Rename or delete one.")
        return names

    def _values(self, kept: list[int]) -> Floats:
        def cells() -> Iterator[str]:
            return chain.from_iterable(map(row.cells.__getitem__, kept) for row in self.rows)

        def refuse(is_bad: Callable[[str], bool], complaint: str) -> None:
            if bad := set(filter(is_bad, distinct)):
                row, column = next((row, column) for row in self.rows for column in kept if row.cells[column] in bad)
                cell = repr(row.cells[column][:40]) if row.cells[column] else "the empty cell"
                raise self._error(row, f"{cell} in column {column + 1} {complaint}")

        distinct = set(cells())
        decimal, *others = decimal_marks(distinct)
        refuse(lambda cell: not is_number(cell), "is no number. Correct it, or delete the row")
        refuse(lambda cell: number(cell, decimal) is None, f"lacks the others' decimal mark {decimal!r}. Correct it")
        if others and self.separator != ",":
            refuse(
                lambda cell: number(cell, decimal) != number(cell, others[0]),
                "could have decimals or thousands. Save the table without thousands separators, as comma-separated",
            )
        values = {cell: number(cell, decimal) or 0.0 for cell in distinct}
        refuse(lambda cell: abs(values[cell]) > float(np.finfo(np.float32).max), "is too large. Correct it")
        return np.fromiter(map(values.__getitem__, cells()), np.float32).reshape(len(self.rows), len(kept))

    def _error(self, row: _Row, complaint: str) -> SourceError:
        return SourceError(f"{self.path}, line {row.line}: {complaint}.")
