"""When pictures and PDFs are worth reading, and when their words overrule their look."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mailguard.arrays import Flags, Floats
from mailguard.fusion import Decision
from mailguard.message import Message, is_short
from mailguard.overrides import Ruling
from mailguard.reading.reader import Reading

# A spared message gets log-odds this far below the spam cut-off.
SHORT_OF_SPAM = 0.5
# Files are read while the log-odds lie between these distances from the spam cut-off.
_OPEN_BELOW, _OPEN_ABOVE = 7.0, 5.0
# A picture with this many legible characters is spam only if they lean that way by these log-odds.
_LEGIBLE_CHARACTERS, _WORDS_AGREE = 20, 1.0


def may_read(message: Message, ruling: Ruling | None) -> bool:
    if not ((message.pictures or message.pdfs) and message.scorable):
        return False
    return is_short(message.text) and not (ruling and ruling.strength == 1)


def is_open(totals: Floats, decision: Decision) -> Flags:
    """Whether words could still change the verdict on these log-odds."""
    past_cut_off = totals - decision.spam_from
    return (past_cut_off > -_OPEN_BELOW) & (past_cut_off < _OPEN_ABOVE)


def only_looks_bad(
    message: Message, reading: Reading, total: float, decision: Decision, weigh: Callable[[Sequence[Message]], Floats]
) -> bool:
    """Whether it is spam by a picture's look alone. A screenshot of a letter looks just like picture spam."""
    if total < decision.spam_from or len(reading.text) < _LEGIBLE_CHARACTERS:
        return False
    unseen = replace(reading.added_to(message), pictures=())
    by_words, by_all_else = weigh([Message(subject=unseen.subject, text=unseen.text), unseen])
    return bool(by_words - decision.bias < _WORDS_AGREE and by_all_else < decision.spam_from)
