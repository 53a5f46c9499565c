"""Bytes -> `Message`: headers, visible text, links, pictures and problems, from one parse."""

import base64
import binascii
import hashlib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cached_property

from fast_mail_parser import ParseError, parse_email

from mailguard.html_text import Link, read_html
from mailguard.pictures import is_picture

_URL = re.compile(r"https?://[^\s<>\"')\]]+")
_ALTERNATIVE = re.compile(rb"multipart/alternative", re.IGNORECASE)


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


def parse(raw: bytes) -> Message:
    """Read a message, or a bare picture file. Never raises: what cannot be read is listed in `problems`."""
    if is_picture(raw):
        return Message(pictures=[raw])
    try:
        mail = parse_email(raw, mode="lazy")
    except ParseError as error:
        return Message(text=raw.decode(errors="replace"), problems=[f"read as raw text: {error}"])
    headers: dict[str, list[str]] = {}
    for name, values in mail.headers.items():
        headers.setdefault(name.lower(), []).extend(values)
    pages = [read_html(html) for html in mail.text_html]
    texts = [page.text for page in pages]
    links = [link for page in pages for link in page.links]
    if not pages or not _ALTERNATIVE.search(raw):
        texts += mail.text_plain
        links += [Link(url, "") for text in mail.text_plain for url in _URL.findall(text)]
    pictures, problems, remote = [], [], 0
    for url in (url for page in pages for url in page.picture_urls):
        remote += url[:4].lower() == "http"
        if url[:5].lower() == "data:":
            with suppress(binascii.Error, ValueError):
                pictures.append(base64.b64decode(url.partition(",")[2]))
    for attachment in mail.attachments:
        try:
            content = attachment.content
        except ParseError as error:
            problems.append(f"a part could not be decoded: {error}")
            continue
        if is_picture(content):
            pictures.append(content)
        elif attachment.mimetype == "message/rfc822":
            forwarded = parse(content)
            texts.append(forwarded.text)
            links += forwarded.links
            pictures += forwarded.pictures
    return Message(
        headers=headers,
        subject=mail.subject,
        sender_name=(mail.from_.display_name or "") if mail.from_ else "",
        sender_address=mail.from_.address.lower() if mail.from_ else "",
        text="\n".join(texts),
        hidden_text=" ".join(page.hidden_text for page in pages),
        links=links,
        pictures=pictures,
        remote_pictures=remote,
        attachment_names=[attachment.filename for attachment in mail.attachments if attachment.filename],
        problems=problems,
    )
