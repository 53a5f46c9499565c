"""What a table's cells mean: numbers in either notation, and labels."""

import math
import re
from collections.abc import Collection

_LABELS = {
    **dict.fromkeys(("spam", "junk", "true", "yes", "y"), True),
    **dict.fromkeys(("ham", "nonspam", "non-spam", "not spam", "legitimate", "false", "no", "n"), False),
}


def _notation(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands} '’\u00a0\u202f]\d{{3}})+|\d*"
    return re.compile(rf"([+\-−]?)(?=[{decimal}]?\d)({whole})(?:[{decimal}](\d*))?([eE][+-]?\d+)?", re.ASCII)


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


def number(cell: str, decimal: str) -> float | None:
    """Its value where `decimal` is the decimal mark, or None if it is no number in that notation."""
    if not (found := _NOTATIONS[decimal].fullmatch(cell)):
        return None
    sign, whole, fraction, exponent = found.groups("")
    value = float(f"0{''.join(filter(str.isdigit, whole))}.{fraction}0{exponent}")
    if not math.isfinite(value):
        return None
    return -value if value and sign in ("-", "−") else value


def is_number(cell: str) -> bool:
    return any(number(cell, decimal) is not None for decimal in _NOTATIONS)


def label(cell: str) -> bool | None:
    """True for spam, False for legitimate mail, None for anything else."""
    if (value := number(cell.replace(",", "."), ".")) is not None:
        return {1.0: True, 0.0: False, -1.0: False}.get(value)
    return _LABELS.get(cell.lower())


def decimal_marks(cells: Collection[str]) -> list[str]:
    """The decimal marks under which most of `cells` are numbers: both, if the cells do not tell."""
    numbers = {decimal: sum(number(cell, decimal) is not None for cell in cells) for decimal in _NOTATIONS}
    return [decimal for decimal, count in numbers.items() if count == max(numbers.values())]
