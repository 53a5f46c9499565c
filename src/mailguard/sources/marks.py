"""What stores note on a message: Maildir flags, mbox status headers, and Google Takeout's labels."""

import csv
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mailguard.mime.headers import decode_words
from mailguard.sources.mail import Mark, Place, Role
from mailguard.sources.roles import role_of

_MAILDIR_FLAGS = {"S": Mark.SEEN, "R": Mark.ANSWERED, "F": Mark.FLAGGED, "T": Mark.DELETED}
# File systems that forbid the colon get ";" or "!" instead.
_MAILDIR_INFO = re.compile(r"[:;!]2,([A-Za-z]*)$")
_NOT_JUNK = re.compile(r"(?<!\S)\$?no[tn]junk(?!\S)", re.IGNORECASE)
_STATUS_LETTERS = {"R": Mark.SEEN, "A": Mark.ANSWERED, "F": Mark.FLAGGED, "D": Mark.DELETED}
_MOZILLA_BITS = {0x1: Mark.SEEN, 0x2: Mark.ANSWERED, 0x4: Mark.FLAGGED}
_MOZILLA_DELETED = {"x-mozilla-status": 0x8, "x-mozilla-status2": 0x200000}
_STORE_HEADER = re.compile(
    rb"\n(status|x-(?:status|keywords|mozilla-(?:status2?|keys)|gmail-labels|imap)):(.*(?:\n[ \t].*)*)", re.IGNORECASE
)
_HEAD_END = re.compile(rb"\n\r?\n")
_HEAD_BYTES = 100_000
_THUNDERBIRD_SEPARATOR = re.compile(rb"From (?:-|\s*$)")
# A message with several labels takes the first of these.
_LABEL_ORDER = (Role.JUNK, Role.TRASH, Role.DRAFTS, Role.SENT, Role.INBOX, Role.ARCHIVE)
_UNREAD_LABELS = frozenset(
    {"unread", "ungelesen", "non lus", "non lu", "no leídos", "no leído", "da leggere", "não lida", "não lidas"}
    | {"ongelezen", "nieprzeczytane", "непрочитанные", "未读", "未讀", "未読", "읽지않음"}
)


def maildir_name(file_name: str) -> str:
    """The part of a Maildir file's name that stays when its flags change."""
    return _MAILDIR_INFO.sub("", file_name)


def maildir_marks(file_name: str, not_junk_letters: str = "") -> Mark:
    return _marks_of_letters(info[1], not_junk_letters) if (info := _MAILDIR_INFO.search(file_name)) else Mark.NONE


@lru_cache(maxsize=256)
def _marks_of_letters(letters: str, not_junk_letters: str) -> Mark:
    marks = Mark.NONE
    for letter in letters:
        marks |= Mark.NOT_JUNK if letter in not_junk_letters else _MAILDIR_FLAGS.get(letter, Mark.NONE)
    return marks


def not_junk_letters(maildir: Path) -> str:
    """The flag letters that mean "not junk" here. Dovecot numbers a folder's keywords, and writes 0 as "a"."""
    try:
        keywords = (maildir / "dovecot-keywords").read_text(errors="replace")
    except OSError:
        return ""
    numbered = re.findall(r"^([0-9]{1,2}) (.+)", keywords, re.MULTILINE)
    return "".join(chr(ord("a") + int(number)) for number, name in numbered if _NOT_JUNK.search(name))


def mh_unseen(folder: Path) -> list[range]:
    """The numbers of an MH folder's unread messages."""
    try:
        sequences = (folder / ".mh_sequences").read_text(errors="replace")
    except OSError:
        return []
    unseen = re.search(r"^unseen:(.*(?:\n[ \t].*)*)", sequences, re.MULTILINE)
    spans = re.findall(r"([0-9]{1,12})(?:-([0-9]{1,12}))?", unseen[1] if unseen else "")
    return [range(int(first), int(last or first) + 1) for first, last in spans]


def with_mbox_notes(place: Place, separator: bytes, raw: bytes) -> Place | None:
    """`place` with what the store wrote into the message's headers. None for a message that no client shows."""
    head_end = _HEAD_END.search(raw, 0, _HEAD_BYTES)
    head = b"\n" + raw[: head_end.start() if head_end else _HEAD_BYTES]
    marks, seen = Mark.NONE, set()
    for header in _STORE_HEADER.finditer(head):
        name, value = header[1].decode().lower(), " ".join(header[2].decode(errors="replace").split())
        if name in seen:
            continue
        seen.add(name)
        # A sender can write these headers too, but not above the receiving server's Received line.
        by_store = b"\nreceived:" not in head[: header.start()].lower()
        if name in ("status", "x-status"):
            for letter in set(value) & _STATUS_LETTERS.keys():
                marks |= _STATUS_LETTERS[letter]
        elif name == "x-imap":
            if by_store and b"FOLDER INTERNAL DATA" in head:
                return None
        elif name == "x-gmail-labels":
            if by_store:
                place = _with_labels(place, value)
        elif by_store or _THUNDERBIRD_SEPARATOR.match(separator) or name == "x-keywords":
            if _NOT_JUNK.search(value.replace(",", " ")):
                marks |= Mark.NOT_JUNK
            if name in _MOZILLA_DELETED and re.fullmatch("[0-9a-fA-F]{4,8}", value):
                if int(value, 16) & _MOZILLA_DELETED[name]:
                    return None
                marks |= marks_of_bits(int(value, 16), _MOZILLA_BITS if name == "x-mozilla-status" else {})
    return replace(place, marks=place.marks | marks) if marks else place


def marks_of_bits(bits: int, meanings: dict[int, Mark]) -> Mark:
    return Mark(sum(mark.value for bit, mark in meanings.items() if bits & bit))


def _with_labels(place: Place, header: str) -> Place:
    header = decode_words(header.encode()) if "=?" in header else header
    labels = [label.strip() for label in next(csv.reader([" ".join(header.split())], skipinitialspace=True), [])]
    by_role = {role_of(label): label for label in labels}
    role = next((role for role in _LABEL_ORDER if role in by_role), None)
    lowered = {label.lower() for label in labels}
    marks = Mark.NONE if lowered & _UNREAD_LABELS else Mark.SEEN
    if "starred" in lowered:
        marks |= Mark.FLAGGED
    if place.role in (Role.LABELLED_HAM, Role.LABELLED_SPAM):
        return replace(place, marks=marks)
    folder = f"{place.folder}/{by_role[role]}" if role else place.folder
    return replace(place, folder=folder, role=role or Role.ARCHIVE, marks=marks)
