"""Telling what a file is from its first bytes. Names mislead: an mbox may have no extension, or be a folder."""

import re
from enum import Enum, auto

from mailguard.pictures import is_picture
from mailguard.sources import emlx, mbox

GZIP_START = b"\x1f\x8b"
_FIELD_NAME = re.compile(rb"^(?:\xef\xbb\xbf)?([!-9;-~]{1,100})[ \t]?:", re.MULTILINE)
_MIME_TYPE = re.compile(rb"^content-type:\s*(?:multipart|text|message|image)/", re.MULTILINE | re.IGNORECASE)
_DBOX_START = re.compile(rb"2 M[0-9a-f]+ C[0-9a-f]+\n\x01\x02")
_HEAD_END = re.compile(rb"\n\r?\n")
_MAIL_FIELDS = frozenset(
    b"from subject received return-path delivered-to message-id mime-version reply-to dkim-signature".split()
)
# YAML files and web pages have these too.
_COMMON_FIELDS = frozenset(b"to cc date sender content-type content-transfer-encoding".split())
_ARCHIVE_NAMES = (".zip", ".tgz", ".tar", ".tar.gz", ".bz2", ".xz", ".zst", ".7z", ".olm")


class Kind(Enum):
    MESSAGE = auto()  # or a picture: `parse` tells them apart
    MAILDIR_MESSAGE = auto()
    EMLX = auto()
    MBOX = auto()
    DAMAGED_MBOX = auto()  # something else comes before its first separator
    OUTLOOK_STORE = auto()
    OUTLOOK_MESSAGE = auto()
    DOVECOT_DBOX = auto()
    ARCHIVE = auto()
    NOT_MAIL = auto()


def kind_of(head: bytes, name: str = "") -> Kind:
    if name.lower().endswith(_ARCHIVE_NAMES) and b"\0" in head:
        return Kind.ARCHIVE
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return Kind.MESSAGE if _has_headers(head.decode("utf-16", "replace").encode()) else Kind.NOT_MAIL
    if mbox.starts_mbox(head):
        return Kind.MBOX
    if (count := emlx.COUNT.match(head)) and _has_headers(head[count.end() :]):
        return Kind.EMLX
    if _DBOX_START.match(head):
        return Kind.DOVECOT_DBOX
    if is_picture(head):
        return Kind.MESSAGE
    if not _FIELD_NAME.match(head) and (start := mbox.later_separator(head)) and b"\0" not in head[:start].strip(b"\0"):
        return Kind.DAMAGED_MBOX
    if _has_headers(head):
        return Kind.MESSAGE
    if head.startswith(b"!BDN"):
        return Kind.OUTLOOK_STORE
    # Word and Excel files have the same container, so the name must agree.
    if head.startswith(b"\xd0\xcf\x11\xe0") and name.lower().endswith((".msg", ".oft")):
        return Kind.OUTLOOK_MESSAGE
    return Kind.NOT_MAIL


def _has_headers(head: bytes) -> bool:
    """One header of mail will do in a block that starts with a header; after a stray first line it takes two."""
    head = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    block = _HEAD_END.split(head if b"\n" in head else head.replace(b"\r", b"\n"), maxsplit=1)[0]
    names = {name.lower() for name in _FIELD_NAME.findall(block)}
    is_mime = _FIELD_NAME.match(block) and _MIME_TYPE.search(block)
    evidence = 2 * len(names & _MAIL_FIELDS) + len(names & _COMMON_FIELDS)
    return bool(is_mime) or evidence >= (2 if _FIELD_NAME.match(block) else 3)
