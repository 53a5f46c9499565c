"""Stored mail -> labelled examples."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from mailguard.fusion import Verdict
from mailguard.learning import recipients
from mailguard.message import Message, parse
from mailguard.scanner import Scanner
from mailguard.sources.mail import Mail, Mark, Place, Role
from mailguard.training.examples import Example
from mailguard.training.progress import Progress, unreported

# Bounds that keep memory flat on twenty years of mail. The newest of each class are kept.
MOST_OF_A_CLASS = 25_000
PICTURE_BYTES_OF_A_CLASS = 400_000_000
_KEPT_CHARACTERS = 200_000
_SURE = 0.999


@dataclass
class Corpus:
    """`left_out` counts by reason, in words that follow a number."""

    examples: list[Example] = field(default_factory=list)
    correspondents: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)


def read_corpus(
    mails: Iterable[Mail],
    *,
    corrected: Mapping[str, bool] | None = None,
    own_moves: Collection[str] = (),
    screen: Scanner | None = None,
    progress: Progress = unreported,
) -> Corpus:
    """Label mail by its folder's role; `corrected` (by fingerprint) overrules that.

    A mail tree is not clean: Junk holds mailguard's `own_moves`, and an inbox holds spam that nobody has looked at,
    which `screen` finds. Both are left out. Labels that were given outright are taken as they are.
    """
    corpus, newest, order = Corpus(), {False: _Newest(), True: _Newest()}, count()
    for done, mail in enumerate(mails, start=1):
        progress("Reading mail", done, None)
        role, marks = mail.place.role, mail.place.marks
        given = role in (Role.LABELLED_HAM, Role.LABELLED_SPAM)
        if role in (Role.TRASH, Role.DRAFTS) or (Mark.DELETED in marks and not given):
            corpus.left_out["in Trash or Drafts"] += 1
            continue
        if mail.raw is None or not (message := parse(mail.raw)).scorable:
            corpus.left_out["unreadable"] += 1
            continue
        is_spam = role in (Role.JUNK, Role.LABELLED_SPAM)
        if role is Role.SENT and not _is_automatic(message):
            corpus.correspondents |= recipients(message)
        if given:
            pass
        elif corrected and message.fingerprint in corrected:
            is_spam = corrected[message.fingerprint]
        elif is_spam and message.fingerprint in own_moves:
            corpus.left_out["that mailguard itself moved to Junk"] += 1
            continue
        elif role is Role.INBOX and not marks and screen and _is_surely_spam(message, screen):
            corpus.left_out["unread in the inbox that are surely spam"] += 1
            continue
        if newest[is_spam].add(message, next(order), mail.place):
            corpus.left_out[f"older than the newest {MOST_OF_A_CLASS:,} of their kind"] += 1
    kept = sorted((entry[1:], is_spam) for is_spam, some in newest.items() for entry in some.heap)
    corpus.examples = [Example(message, is_spam, place=place) for (_, message, place), is_spam in kept]
    return corpus


class _Newest:
    def __init__(self) -> None:
        self.heap: list[tuple[float, int, Message, Place]] = []
        self._picture_bytes = 0

    def add(self, message: Message, order: int, place: Place) -> bool:
        """True if a message had to go to make room."""
        fits = self._picture_bytes + _picture_bytes(message) <= PICTURE_BYTES_OF_A_CLASS
        if not fits or len(message.text) > _KEPT_CHARACTERS:
            whole = message
            message = message if fits else replace(message, pictures=(), pdfs=())
            message = replace(message, text=message.text[:_KEPT_CHARACTERS])
            vars(message)["fingerprint"] = whole.fingerprint  # still the same message
        self._picture_bytes += _picture_bytes(message)
        heapq.heappush(self.heap, (message.timestamp or 0, order, message, place))
        if full := len(self.heap) > MOST_OF_A_CLASS:
            self._picture_bytes -= _picture_bytes(heapq.heappop(self.heap)[2])
        return full


def _picture_bytes(message: Message) -> int:
    return sum(map(len, (*message.pictures, *message.pdfs)))


def _is_automatic(message: Message) -> bool:
    """Holiday replies answer spammers too (RFC 3834)."""
    return message.header("auto-submitted").lower() not in ("", "no")


def _is_surely_spam(message: Message, screen: Scanner) -> bool:
    [judgement] = screen.judge([message])
    return judgement.verdict is Verdict.SPAM and (judgement.score or 0) >= _SURE
