"""What the receiving server found out about the From address (Authentication-Results, RFC 8601)."""

import re
from enum import Enum, auto

from mailguard.domains import domain_of, organisation
from mailguard.message import Message

_COMMENT = re.compile(r"\([^()]*\)")
_RESULT = re.compile(r"\s*(spf|dkim|dmarc)\s*=\s*(\w+)")
_CHECKED_DOMAIN = re.compile(r"(?:header\.[di]|smtp\.mailfrom)\s*=\s*\"?(?:[^\s@]{0,200}@)?([\w.-]+)")
_MAX_CHARACTERS = 4000


class Authentication(Enum):
    UNKNOWN = auto()
    CONFIRMED = auto()
    """DMARC passed, or SPF or DKIM passed for the From domain."""
    OTHER_DOMAIN = auto()
    """SPF or DKIM passed, but only for another domain."""
    NOTHING_PASSED = auto()
    FORGED = auto()
    """DMARC failed, or SPF failed outright and nothing passed."""


def authentication(message: Message) -> Authentication:
    """Only the topmost header is read, because the sender can write the lower ones."""
    report = message.header("authentication-results")[:_MAX_CHARACTERS].lower()
    results = [
        (found[1], found[2], clause)
        for clause in _COMMENT.sub(" ", report).split(";")
        if (found := _RESULT.match(clause))
    ]
    outcomes = {(check, outcome) for check, outcome, _ in results}
    if ("dmarc", "fail") in outcomes:
        return Authentication.FORGED
    passed = [clause for _, outcome, clause in results if outcome == "pass"]
    vouching = {organisation(domain) for clause in passed for domain in _CHECKED_DOMAIN.findall(clause)} - {""}
    if ("dmarc", "pass") in outcomes or organisation(domain_of(message.sender_address)) in vouching:
        return Authentication.CONFIRMED
    if passed:
        return Authentication.OTHER_DOMAIN
    if ("spf", "fail") in outcomes:
        return Authentication.FORGED
    # A server that checks only DKIM has found nothing against unsigned mail.
    checked_spf = any(check == "spf" for check, _ in outcomes)
    return Authentication.NOTHING_PASSED if checked_spf else Authentication.UNKNOWN
