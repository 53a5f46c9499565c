"""Host names, and the organisations that they belong to."""

import re
from functools import cache, lru_cache
from typing import Any

_HOST = re.compile(r"[a-z]{4,5}:[/\\]{2}(?:[^/\\?#\s]*@)?([^/\\?#:\s]+)", re.IGNORECASE)


def host_of(url: str) -> str:
    """The host that a web link leads to, or nothing."""
    found = _HOST.match(url)
    return found[1].lower() if found else ""


def domain_of(address: str) -> str:
    return address.rpartition("@")[2] if "@" in address else ""


@lru_cache(maxsize=8192)
def organisation(host: str) -> str:
    """The registered domain (`shop.co.uk` for `mail.shop.co.uk`), or nothing if `host` lies under no public suffix."""
    return _public_suffixes().privatesuffix(host) or ""


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False, accept_encoded_idn=False)
