"""Bytes -> `Message`: headers, visible text, links, pictures and problems, from one parse."""

import codecs
import hashlib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cached_property

from mailguard.html_text import Link
from mailguard.limits import MAX_MESSAGE_BYTES, TOO_LARGE
from mailguard.mime import headers
from mailguard.mime.content import ENCRYPTED
from mailguard.mime.walk import Walk
from mailguard.pictures import inspect, is_picture

# What editors and delivery agents put before the first header.
_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+>?From (?![ \t]*:).*+\n)?(?:\s++(?=[!-9;-~]{1,100}:[ \t]))?")
_OUTLOOK_STARTS = (b"\xd0\xcf\x11\xe0", b"!BDN")
_FEW_WORDS, _LONG_WORD = 40, 100


@dataclass(frozen=True)
class Message:
    """What a reader sees of a message. Header names are in lower case, their values decoded and in order."""

    headers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    subject: str = ""
    sender_name: str = ""
    sender_address: str = ""
    text: str = ""
    hidden_text: str = ""
    links: Sequence[Link] = ()
    pictures: Sequence[bytes] = ()
    pdfs: Sequence[bytes] = ()
    """Only where the text `is_short`: no others are read, and decoding them is costly."""
    remote_pictures: int = 0
    attachment_names: Sequence[str] = ()
    problems: Sequence[str] = ()
    scorable: bool = True

    def header(self, name: str) -> str:
        """The topmost header of that name, or nothing."""
        values = self.headers.get(name)
        return values[0] if values else ""

    @property
    def timestamp(self) -> float | None:
        """When it arrived. The receiving server's stamp comes first, because spammers lie in Date."""
        for written in (self.header("received").rpartition(";")[2], self.header("date")):
            with suppress(ValueError, OverflowError):
                return parsedate_to_datetime(written).timestamp()
        return None

    @cached_property
    def fingerprint(self) -> str:
        """Names the message wherever it is stored: line ends, mbox quoting and added headers do not change it.

        Stored in users' state files, so changing what goes into it needs a migration.
        """
        digest = hashlib.sha256()
        for text in (self.header("message-id"), self.header("date"), self.sender_address, self.subject, self.text):
            digest.update("".join(text.replace(">", "").split()).encode() + b"\0")
        for picture in self.pictures:
            digest.update(picture)
        return digest.hexdigest()[:32]


def is_short(text: str) -> bool:
    """Whether the message may well be in its attachments. Scripts without spaces are measured in characters."""
    words = text.split(None, _FEW_WORDS)
    return len(words) <= _FEW_WORDS and sum(min(len(word), _LONG_WORD) for word in words) <= 10 * _FEW_WORDS


def parse(raw: bytes) -> Message:
    """Read a message, or a bare picture file. Never raises: what cannot be read is listed in `problems`."""
    try:
        return parse_unguarded(raw)
    except MemoryError:
        return Message(problems=["there is not enough memory to read the message"], scorable=False)
    except Exception as error:  # a fault of ours or of a library must cost one verdict, not the scan
        return Message(problems=[f"the message could not be parsed ({type(error).__name__})"], scorable=False)


def parse_unguarded(raw: bytes) -> Message:
    """`parse` without its safety net, so that fuzzers and tests see what would fall into it."""
    if len(raw) > MAX_MESSAGE_BYTES:
        return Message(problems=[TOO_LARGE], scorable=False)
    if is_picture(raw):
        pixels, problem = inspect(raw)
        return Message(pictures=[raw], problems=[problem] if problem else [], scorable=bool(pixels or not problem))
    if not raw or raw.isspace():
        return Message(problems=["the message is empty"], scorable=False)
    if raw.startswith(_OUTLOOK_STARTS):
        return Message(problems=["this is an Outlook .msg or .pst file, which mailguard cannot read"], scorable=False)
    raw = _as_mail_is_sent(raw)
    lead = _LEAD.match(raw)
    head = headers.find_head(raw, lead.end() if lead else 0, len(raw))
    walk = Walk()
    root = walk.open(raw, head, len(raw))
    walk.read(root)
    content = walk.content
    fields = root.headers
    for name in ("subject", "from"):
        if values := fields.get(name):
            values[0] = headers.shown_text(values[0], name.encode(), head.block)
    sender_name, sender_address = headers.sender(head.block, fields["from"][0]) if "from" in fields else ("", "")
    text = "\n".join(content.texts + content.attached_texts)
    is_sealed = ENCRYPTED in content.problems and not text and not content.pictures
    return Message(
        headers=fields,
        subject=fields["subject"][0] if "subject" in fields else "",
        sender_name=sender_name,
        sender_address=sender_address,
        text=text,
        hidden_text=" ".join(content.hidden_texts),
        links=content.links,
        pictures=content.pictures,
        pdfs=walk.decoded_pdfs() if walk.pdfs and is_short(text) else (),
        remote_pictures=content.remote_pictures,
        attachment_names=content.attachment_names,
        problems=content.problems,
        scorable=content.is_whole and not is_sealed,
    )


def _as_mail_is_sent(raw: bytes) -> bytes:
    """Windows editors save UTF-16, and classic Mac OS ended lines with CR alone."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = raw.decode("utf-16", "replace").encode()
    return raw.replace(b"\r", b"\n") if b"\n" not in raw else raw
