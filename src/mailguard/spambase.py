"""The 57 features of the UCI Spambase table (Hopkins, Reeber, Forman and Suermondt 1999), for any message."""

import re
from collections import Counter
from dataclasses import replace

from mailguard.message import Message
from mailguard.table import Table

WORDS = (
    *("make", "address", "all", "3d", "our", "over", "remove", "internet", "order", "mail", "receive", "will"),
    *("people", "report", "addresses", "free", "business", "email", "you", "credit", "your", "font", "000", "money"),
    *("hp", "hpl", "george", "650", "lab", "labs", "telnet", "857", "data", "415", "85", "technology", "1999"),
    *("parts", "pm", "direct", "cs", "meeting", "original", "project", "re", "edu", "table", "conference"),
)
CHARACTERS = ";([!$#"
COLUMNS = (
    *(f"word_freq_{word}" for word in WORDS),
    *(f"char_freq_{character}" for character in CHARACTERS),
    *(f"capital_run_length_{measure}" for measure in ("average", "longest", "total")),
)
_MAX_CHARACTERS = 100_000
_WORD = re.compile(r"[^\W_]+")
_CAPITALS = re.compile(r"[A-Z]+")


def features(message: Message) -> list[float]:
    """Words and characters in percent of all, then runs of capitals. As in the table, the least run is 1."""
    text = f"{message.subject}\n{message.text}"[:_MAX_CHARACTERS]
    words = Counter(_WORD.findall(text.lower()))
    word_count = max(words.total(), 1)
    runs = [len(run) for run in _CAPITALS.findall(text)] or [1]
    return [
        *(100 * words[word] / word_count for word in WORDS),
        *(100 * text.count(character) / len(text) for character in CHARACTERS),
        *(sum(runs) / len(runs), max(runs), sum(runs)),
    ]


def is_spambase(table: Table) -> bool:
    """Copies name the columns in many ways or not at all, so this also goes by the shape of the values."""
    if len(table.columns) != len(COLUMNS):
        return False
    shares, runs = table.values[:, :-3], table.values[:, -3:]
    has_shape = (shares >= 0).all() and (shares <= 100).all() and (runs >= 1).all()
    return set(table.columns) == set(COLUMNS) or bool(has_shape)


def with_usual_names(table: Table) -> Table:
    """Any other table comes back as it is."""
    return replace(table, columns=COLUMNS) if is_spambase(table) and set(table.columns) != set(COLUMNS) else table
