"""Cutting a stream into lists, so that memory stays flat."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Python 3.12 has this as itertools.batched."""
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk
