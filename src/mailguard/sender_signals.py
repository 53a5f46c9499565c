"""Facts about whether a message hangs together. None names a sender or a brand, and none rests on an absent header."""

import ipaddress
import re
import string
import unicodedata
from collections.abc import Iterator
from enum import Enum

from mailguard.authentication import Authentication, authentication
from mailguard.domains import domain_of, host_of, is_rented, organisation
from mailguard.message import Message


class Signal(Enum):
    """A fact in words, and the only direction in which it may pull: 1 towards spam, -1 towards ham."""

    NAME_MATCHES = "the name matches the From domain", -1
    LINKS_LEAD_HOME = "links lead to the From domain", -1
    CONSISTENT = "name, address and links all agree", -1
    TEXT_NAMES_HOME = "the text names the From domain", -1
    NAME_DECORATED = "the name is dressed up with signs or emoji", 1
    NAME_UNRELATED = "the name has nothing in common with the address", 1
    NAME_CLAIMS_DOMAIN = "the name shows another domain than the address", 1
    COMPANY_ON_FREE_MAIL = "a company name on a free-mail address", 1
    BROKEN_ADDRESS = "the From address cannot exist", 1
    FROM_SPLIT = "the From header is written to look like two senders", 1
    RANDOM_ADDRESS = "the From address looks machine-made", 1
    NOVELTY_SUFFIX = "the From domain has an unusual ending", 1
    RENTED_SENDER = "the From domain is a name on a shared host", 1
    REPLY_ELSEWHERE = "replies go to another domain", 1
    REPLY_TO_FREE_MAIL = "replies go to another, free-mail address", 1
    RECIPIENTS_HIDDEN = "the recipients are hidden", 1
    LINKS_ALL_ELSEWHERE = "no link leads to the From domain", 1
    LINKS_RENTED = "the links lead to shared hosts or bare IP addresses", 1
    LINKS_NOVELTY = "the links lead to domains with unusual endings", 1
    ONE_TARGET = "differently worded links all lead to one page elsewhere", 1
    LOOK_ALIKE_LETTERS = "the name or subject uses look-alike or invisible letters", 1
    HIDDEN_TEXT = "much of the text is hidden", 1
    ONLY_LINKED_PICTURE = "the body is little but a linked remote picture", 1
    CONFIRMED = "your server confirmed the From domain", -1
    NOTHING_PASSED = "your server could not confirm any sender", 1
    FORGED = "your server found the From address forged", 1

    def __init__(self, description: str, direction: int) -> None:
        self.description = description
        self.direction = direction


_BY_AUTHENTICATION = {
    Authentication.CONFIRMED: Signal.CONFIRMED,
    Authentication.NOTHING_PASSED: Signal.NOTHING_PASSED,
    Authentication.FORGED: Signal.FORGED,
}
# Where anybody can have an address, under whichever country's ending.
_FREE_MAIL = re.compile(
    r"(?:gmail|googlemail|outlook|hotmail|live|msn|yahoo|ymail|aol|icloud|me|gmx|web|mail|yandex|proton|protonmail"
    r"|zoho|qq|163|126|sina|naver|libero|seznam|wp|rambler|tutanota|fastmail|posteo|t-online|orange|uol)\."
)
_COMPANY_WORD = re.compile(
    r"\b(?:support|team|service|bank|security|account|billing|admin|office|department|dept|customer|notification"
    r"|invoice|order|payment|inc|ltd|llc|gmbh|desk|alert)s?\b"
)
_CLASSIC_SUFFIXES = frozenset(("com", "org", "net", "edu", "gov", "mil", "int"))
_WORD = re.compile(r"[a-z0-9]+")
_ADDRESS = re.compile(r"[^\s<>\"',;@]{1,64}@[\w.-]+")
_DOMAIN_IN_NAME = re.compile(r"(?:@|www\.)([a-z0-9.-]+)|\b([a-z0-9-]{3,}\.(?:com|net|org|gov))\b")
_UNPRONOUNCEABLE = re.compile(r"[bcdfghjklmnpqrstvwxz]{7}|(?:[a-z]+\d+){3}")
_DECORATION = re.compile("[!$*\u2600-\u27bf\U0001f300-\U0001faff]|_.* | .*_|^_|_$")
_SPLIT_FROM = re.compile(r",[\s_]*<|>.*<")
_LATIN, _GREEK_OR_CYRILLIC = "[a-zA-Z]", "[\u0391-\u03a8\u03b1-\u03bb\u03bd-\u03c9\u0400-\u052f\u13a0-\u13f5]"
_LOOK_ALIKE = re.compile(
    f"{_LATIN}{_GREEK_OR_CYRILLIC}|{_GREEK_OR_CYRILLIC}{_LATIN}|[\U0001d400-\U0001d7ff\u1d00-\u1d2b]{{2}}"
    f"|{_LATIN}[\u034f\u200b-\u200f\u2060-\u2064\ufeff\u0700-\u074f\U000e0000-\U000e01ef]+{_LATIN}"
)
_FIELD_CHARACTERS = 300
_INITIALS = 4
_TEXT_CHARACTERS = 3000
_LINKS_READ = 40
_HIDDEN_WORDS = 100
_LITTLE_TEXT_WORDS = 25


def signals_of(message: Message) -> list[Signal]:
    domain = domain_of(message.sender_address)[-_FIELD_CHARACTERS:]
    home = organisation(domain)
    found = [*_body_signals(message), *_address_signals(message, domain, home)]
    # A discussion list rewrites names and Reply-To, breaks signatures and adds links of its own.
    if "list-post" not in message.headers:
        found += _name_signals(message, home)
        found += _reply_signals(message, home)
        found += _link_signals(message, home)
        if _text_names(message, home):
            found.append(Signal.TEXT_NAMES_HOME)
        if Signal.NAME_MATCHES in found and Signal.LINKS_LEAD_HOME in found:
            found.append(Signal.CONSISTENT)
        if signal := _BY_AUTHENTICATION.get(authentication(message)):
            found.append(signal)
    if Signal.FORGED in found:
        return [signal for signal in found if signal.direction > 0]
    return found


def _address_signals(message: Message, domain: str, home: str) -> Iterator[Signal]:
    # A bare host name is no fault: cron and home servers send from one.
    if not home and "." in domain:
        yield Signal.BROKEN_ADDRESS
    if _UNPRONOUNCEABLE.search(domain):
        yield Signal.RANDOM_ADDRESS
    if _SPLIT_FROM.search(message.header("from")[:_FIELD_CHARACTERS]):
        yield Signal.FROM_SPLIT
    if _DECORATION.search(message.sender_name[:_FIELD_CHARACTERS]):
        yield Signal.NAME_DECORATED
    if _has_novelty_suffix(home):
        yield Signal.NOVELTY_SUFFIX
    if home and is_rented(domain):
        yield Signal.RENTED_SENDER
    if message.header("to").lower().startswith(("undisclosed", "recipients")):
        yield Signal.RECIPIENTS_HIDDEN


def _name_signals(message: Message, home: str) -> Iterator[Signal]:
    name = unicodedata.normalize("NFKD", message.sender_name[:_FIELD_CHARACTERS].lower())
    name = name.encode("ascii", "ignore").decode()
    words = _WORD.findall(name)
    if not words or not home:
        return
    label = home.partition(".")[0].replace("-", "")
    long_words = [word for word in words if len(word) > 2]
    if any((claimed := organisation(a or b)) and claimed != home for a, b in _DOMAIN_IN_NAME.findall(name)):
        yield Signal.NAME_CLAIMS_DOMAIN
    elif _FREE_MAIL.match(home):
        if _COMPANY_WORD.search(name):
            yield Signal.COMPANY_ON_FREE_MAIL
    elif label in words or (len(label) > 3 and label in "".join(words)) or _initials(words, label):
        yield Signal.NAME_MATCHES
    elif long_words and not _is_made_from(message.sender_address, words, long_words):
        yield Signal.NAME_UNRELATED


def _is_made_from(address: str, words: list[str], long_words: list[str]) -> bool:
    """People's addresses hold part of their name, start as a nickname would, or are their initials."""
    if any(word[:4] in address or address.startswith(word[:3]) for word in long_words):
        return True
    local = address.partition("@")[0].rstrip(string.digits)
    return len(local) <= _INITIALS and len(words) > 1 and words[0][0] in local and words[-1][0] in local


def _initials(words: list[str], label: str) -> bool:
    return len(label) > 1 and "".join(word[0] for word in words).startswith(label)


def _reply_signals(message: Message, home: str) -> Iterator[Signal]:
    found = _ADDRESS.search(message.header("reply-to")[:_FIELD_CHARACTERS].lower())
    if found and found[0] != message.sender_address and (elsewhere := organisation(domain_of(found[0]))):
        if _FREE_MAIL.match(elsewhere):
            yield Signal.REPLY_TO_FREE_MAIL
        elif not _same_owner(elsewhere, home):
            yield Signal.REPLY_ELSEWHERE


def _link_signals(message: Message, home: str) -> Iterator[Signal]:
    links = [(link, host) for link in message.links[:_LINKS_READ] if (host := host_of(link.url))]
    if not links:
        return
    hosts = {host for _, host in links}
    # People on free mail have no site of their own to link to.
    if home and not _FREE_MAIL.match(home):
        if any(_same_owner(organisation(host), home) for host in hosts):
            yield Signal.LINKS_LEAD_HOME
            return
        yield Signal.LINKS_ALL_ELSEWHERE
    if 2 * sum(is_rented(host) or _is_ip_address(host) for host in hosts) >= len(hosts):
        yield Signal.LINKS_RENTED
    if all(map(_has_novelty_suffix, hosts)):
        yield Signal.LINKS_NOVELTY
    if len({link.url for link, _ in links}) == 1 and len({link.text for link, _ in links}) > 1:
        yield Signal.ONE_TARGET


def _body_signals(message: Message) -> Iterator[Signal]:
    shown = f"{message.sender_name[:_FIELD_CHARACTERS]} {message.subject[:_FIELD_CHARACTERS]}"
    if not shown.isascii() and _LOOK_ALIKE.search(shown):
        yield Signal.LOOK_ALIKE_LETTERS
    # Counting letters-only words passes over the padding that newsletters hide behind their preview line.
    if sum(map(str.isalpha, message.hidden_text.split(None, 10 * _HIDDEN_WORDS))) > _HIDDEN_WORDS:
        yield Signal.HIDDEN_TEXT
    if (
        message.remote_pictures
        and any(not link.text for link in message.links)
        and len(message.text.split(None, _LITTLE_TEXT_WORDS)) <= _LITTLE_TEXT_WORDS
        and len(message.text.strip()) < 40 * _LITTLE_TEXT_WORDS
    ):
        yield Signal.ONLY_LINKED_PICTURE


def _text_names(message: Message, home: str) -> bool:
    label = home.partition(".")[0]
    if len(label) < 3 or _FREE_MAIL.match(home):
        return False
    return label in f"{message.subject} {message.text[:_TEXT_CHARACTERS]}".lower()


def _has_novelty_suffix(host: str) -> bool:
    suffix = host.rpartition(".")[2]
    return len(suffix) > 2 and suffix.isalpha() and suffix not in _CLASSIC_SUFFIXES


def _same_owner(one: str, other: str) -> bool:
    """Companies keep one name under several countries' endings. On a shared host, anybody can take that name."""
    if not one or one.partition(".")[0] != other.partition(".")[0]:
        return False
    return one == other or not (is_rented(one) or is_rented(other))


def _is_ip_address(host: str) -> bool:
    try:
        return host[-1].isdigit() and ipaddress.ip_address(host).is_global
    except ValueError:
        return False
