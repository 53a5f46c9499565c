"""Computing a picture's features once: logos come again and again, and so does each fold of an evaluation."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable

from mailguard.arrays import Floats

# The largest features take 5 kB a frame. functools.lru_cache would keep the pictures themselves as well.
_MOST_REMEMBERED = 10_000
_remembered: OrderedDict[tuple[Hashable, bytes], Floats] = OrderedDict()


def remembered(kind: Hashable, compute: Callable[[bytes], Floats], picture: bytes) -> Floats:
    key = (kind, hashlib.sha256(picture).digest())
    if key not in _remembered:
        _remembered[key] = compute(picture)
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.popitem(last=False)
    return _remembered[key]
