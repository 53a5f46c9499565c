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
    # The list holds international endings in Unicode only; converting it would cost a tenth of a second at start-up.
    if host.rpartition(".")[2].startswith("xn--"):
        return ".".join(host.split(".")[-2:])
    return _public_suffixes().privatesuffix(host) or ""


@lru_cache(maxsize=8192)
def is_rented(host: str) -> bool:
    """Whether `host` lies under a hosting company's suffix, where anybody can get a name in a minute."""
    return bool(_public_suffixes().publicsuffix(host) != _public_suffixes(only_icann=True).publicsuffix(host))


@cache
def _public_suffixes(*, only_icann: bool = False) -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False, accept_encoded_idn=False, only_icann=only_icann)
