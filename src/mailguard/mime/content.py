"""Walking a message's parts for what a reader gets to see: text, links and pictures."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from urllib.parse import unquote_to_bytes

from fast_mail_parser import ParseError

from mailguard import pictures
from mailguard.html_cost import MAX_TAGS, is_affordable
from mailguard.html_text import Link, read_html, read_markup
from mailguard.limits import (
    MAX_HEADER_BYTES,
    MAX_LINKS,
    MAX_MESSAGE_BYTES,
    MAX_MESSAGE_PIXELS,
    MAX_NESTING,
    MAX_PARTS,
    MAX_PICTURES,
    MAX_TEXT_BYTES,
)
from mailguard.mime import charsets, transfer
from mailguard.mime.headers import Head, find_head, is_mail_head, shown_text
from mailguard.mime.parts import Part

_URL = re.compile(r"https?://[^\s<>\"')\]]+")
_PAGE_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|table|div|p>|a |img |font)", re.I)
_PAGE_NAMES = (".htm", ".html", ".shtml", ".xhtml", ".svg")
_PAGE_TYPES = ("text/html", "text/x-amp-html", "application/xhtml+xml", "image/svg+xml")
_MESSAGE_TYPES = ("message/rfc822", "message/global", "message/news", "message/partial")
_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)
_DATA_URL = re.compile(rb"data:image/[\w.+-]{1,20};base64,([A-Za-z0-9+/=\r\n]{100,})")
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]|\A%PDF|\A-----BEGIN|\A\{\\rtf")
_ARMOURED = re.compile(r"-----BEGIN PGP MESSAGE-----\s.{0,1000}?^[A-Za-z0-9+/]{60}", re.DOTALL | re.MULTILINE)
_ARMOUR_END = "-----END PGP MESSAGE-----"
_SIGNED_DATA = bytes.fromhex("2a864886f70d010702")  # its object identifier, RFC 5652, 5.1
_LEGIBLE_RUN = re.compile(rb"[^\0-\x08\x0e-\x1f]{100,}|[ -~]{20,}")
_PEEK_BYTES = 400
_MOST_PROBLEMS = 20
ENCRYPTED = "the message is encrypted, and mailguard has no key to read it"


@dataclass
class Content:
    """Filled by `read`. `is_whole` is False where a limit kept parts from being looked at."""

    texts: list[str] = field(default_factory=list)
    attached_texts: list[str] = field(default_factory=list)
    hidden_texts: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    pictures: list[bytes] = field(default_factory=list)
    remote_pictures: int = 0
    attachment_names: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    is_whole: bool = True
    _parts: int = 0
    _pages_with_text: int = 0
    _text_bytes: int = 0
    _unwrapped_bytes: int = 0
    _tags: int = 0
    _pixels: int = 0
    _mislabelled: list[Part] = field(default_factory=list)

    def note(self, problem: str) -> None:
        if problem not in self.problems and len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(problem)

    def open(self, raw: bytes, head: Head, end: int) -> Part:
        """The part under `head`. One whose headers the library refuses is taken as raw text."""
        self._parts += 1
        if len(head.block) + len(head.strays) >= MAX_HEADER_BYTES - _PEEK_BYTES:
            self._give_up(f"the headers are larger than {MAX_HEADER_BYTES // 10**6} MB")
        if head.strays.strip():
            self.note("a line among the headers is no header")
            self.attached_texts.append(self._text(head.strays, ""))
        try:
            return Part.of(raw, head, end)
        except ParseError:
            self.note("a part was read as raw text, because its headers are broken")
            return Part.of(raw, Head(b"", max(head.body_start - len(head.block) - 1, 0)), end)

    def read(self, root: Part) -> None:
        self._read(root, 0)
        if not (self.texts or self.attached_texts or self.pictures):
            for part in self._mislabelled:
                self._read_text(part, is_page=False)

    def add_picture(self, data: bytes) -> None:
        if len(self.pictures) >= MAX_PICTURES:
            self.note(f"pictures after the first {MAX_PICTURES} were not looked at")
            return
        pixels, problem = pictures.inspect(data)
        if self._pixels + pixels > MAX_MESSAGE_PIXELS:
            self.note(f"pictures past {MAX_MESSAGE_PIXELS // 10**6:,} megapixels in all were not looked at")
            return
        self._pixels += pixels
        self.pictures.append(data)
        if problem:
            self.note(problem)

    def _give_up(self, problem: str) -> None:
        self.is_whole = False
        if problem not in self.problems:
            self.problems.append(problem)

    def _read(self, part: Part, depth: int) -> None:
        media_type = part.media_type
        if not self.is_whole:
            return
        if depth > MAX_NESTING:
            self._give_up(f"parts are nested more than {MAX_NESTING} deep")
            return
        if media_type.startswith("multipart/"):
            self._read_multipart(part, depth)
            return
        if name := part.file_name:
            self.attachment_names.append(name)
        name = name.lower()
        if media_type in _MESSAGE_TYPES:
            self._read_message(part, depth)
        elif media_type == "application/pgp-encrypted":
            self.note(ENCRYPTED)
        elif media_type.endswith("pkcs7-mime"):
            self._read_smime(part, depth)
        elif media_type.endswith("ms-tnef"):
            self.note("an Outlook attachment (winmail.dat) was not opened")
        elif not media_type.startswith("message/") and media_type != "text/rfc822-headers":
            self._read_leaf(part, name, depth)

    def _read_leaf(self, part: Part, name: str, depth: int) -> None:
        """By content first: a picture or a page is shown whatever type it claims."""
        media_type = part.media_type
        start = transfer.decode(part.body(_PEEK_BYTES), part.encoding)[0]
        is_text = media_type.startswith("text/") or not media_type
        if len(start) < _PEEK_BYTES // 4 and part.end - part.start > _PEEK_BYTES:  # padded with what decodes to nothing
            start = transfer.decode(part.body(MAX_TEXT_BYTES), part.encoding)[0][:_PEEK_BYTES]
        if pictures.is_picture(start) and (not is_text or _BINARY.search(start)):
            data = self._decoded(part)
            self.add_picture(data)
            if is_text:  # a client shows it as text, so a picture at its start must not hide the rest
                legible = b"\n" + b" ".join(_LEGIBLE_RUN.findall(data, 0, MAX_TEXT_BYTES))
                self._read_text(replace(part, raw=legible, start=1, end=len(legible), encoding=""), is_page=True)
        elif media_type in _PAGE_TYPES or name.endswith(_PAGE_NAMES):
            self._read_text(part, is_page=True)
        elif name.endswith(".eml"):
            self._read_message(part, depth)
        elif media_type.startswith("text/") or name.endswith(".txt"):
            self._read_text(part, is_page=False)
        elif _PAGE_START.match(start) or not media_type:
            self._read_text(part, is_page=bool(_PAGE_START.match(start)))
        elif start.strip():
            if media_type.startswith("image/"):
                self.note("a picture is damaged, or not a JPEG, PNG, GIF, WebP or BMP file")
            if not _BINARY.search(start):
                self._mislabelled.append(part)

    def _read_multipart(self, part: Part, depth: int) -> None:
        boundary, is_declared = part.boundary()
        if not is_declared and part.encoding in ("base64", "quoted-printable"):  # against RFC 2045, 6.4
            part = self._unwrapped(part)
            boundary, is_declared = part.boundary()
        ranges = list(islice(part.children(boundary), max(MAX_PARTS - self._parts, 0) + 1)) if boundary else []
        if not is_declared or not ranges:
            self.note("a multipart body lacks its boundary")
        if not ranges:
            self._read_text(part, is_page=bool(_PAGE_START.match(part.body(_PEEK_BYTES))))
            return
        if self._parts + len(ranges) > MAX_PARTS:
            self._give_up(f"the message has more than {MAX_PARTS:,} parts")
            return
        children = [self.open(part.raw, self._head(part.raw, start, end), end) for start, end in ranges]
        if part.media_type == "multipart/alternative":
            self._read_alternatives(children, depth + 1)
            return
        for child in children:
            if part.media_type == "multipart/digest" and not child.media_type:
                child.media_type = "message/rfc822"
            self._read(child, depth + 1)

    def _read_alternatives(self, children: list[Part], depth: int) -> None:
        """Clients show the HTML, so spammers fill the plain twin with harmless prose. It counts if no HTML has text."""
        before = self._pages_with_text
        twins = [child for child in children if child.media_type in ("text/plain", "") and not child.is_attached]
        for child in children:
            if child.media_type not in ("text/plain", "") or child.is_attached:
                self._read(child, depth)
        if self._pages_with_text == before:
            for twin in twins:
                self._read(twin, depth)

    def _read_message(self, part: Part, depth: int) -> None:
        if part.encoding in ("base64", "quoted-printable"):
            part = self._unwrapped(part)
        start = part.start
        if part.raw.startswith((b"From ", b">From "), start, part.end):
            start = part.raw.find(b"\n", start, part.end) + 1 or start
        head = self._head(part.raw, start, part.end)
        inner = self.open(part.raw, head, part.end)
        if subject := shown_text(inner.fields.subject, b"subject", head.block):
            self.texts.append(subject)
        self._read(inner, depth + 1)

    def _read_smime(self, part: Part, depth: int) -> None:
        """Signed S/MIME holds its message as it is, inside the signature's wrapping."""
        part = self._unwrapped(part)
        wrapping = part.body(_PEEK_BYTES)
        if _SIGNED_DATA not in wrapping:
            self.note(ENCRYPTED)
        elif (start := part.start + wrapping.lower().find(b"content-type:")) >= part.start:
            self._read(self.open(part.raw, find_head(part.raw, start, part.end), part.end), depth + 1)

    def _read_text(self, part: Part, *, is_page: bool) -> None:
        # Pages may be large for their data: pictures, so those are taken out before the limit applies.
        data, is_sound = transfer.decode(part.body(None if is_page else 3 * MAX_TEXT_BYTES), part.encoding)
        if not is_sound:
            self.note("a part's base64 is broken")
            data = transfer.salvage_text(part.body(3 * MAX_TEXT_BYTES))
        charset = part.charset
        if is_page:
            data = _DATA_URL.sub(self._take_data_url, data)
            if not charset and (meta := _META_CHARSET.search(data, 0, 2000)):
                charset = meta[1].decode()
        text = self._text(data, charset)
        if is_page:
            text = self._read_page(text)
        else:
            text = self._without_armour(text) if "-----BEGIN PGP M" in text else text
            self._add_links(Link(url[0], "") for url in _URL.finditer(text))
        if text := text.strip():
            is_body = not part.is_attached and (is_page or part.media_type in ("text/plain", ""))
            self._pages_with_text += is_page and is_body
            (self.texts if is_body else self.attached_texts).append(text)

    def _read_page(self, html: str) -> str:
        tags = html.count("<")
        self._tags += max(tags, len(html) // 250)  # long pages cost time too
        if self._tags <= MAX_TAGS and is_affordable(html, tags):
            page = read_html(html)
        else:
            self.note("the HTML is too complex to lay out, so hidden text counts as visible")
            page = read_markup(html)
        if page.hidden_text:
            self.hidden_texts.append(page.hidden_text)
        self._add_links(page.links)
        for url in page.picture_urls:
            if url[:4].lower() == "http" or url.startswith("//"):
                self.remote_pictures += 1
            elif url[:5].lower() == "data:":
                kind, _, payload = url.partition(",")
                data = unquote_to_bytes(payload)
                data = transfer.salvage_base64(data) if "base64" in kind.lower() else data
                if pictures.is_picture(data):
                    self.add_picture(data)
        return page.text

    def _take_data_url(self, url: re.Match[bytes]) -> bytes:
        is_whole = url.string[url.end() : url.end() + 1] in (b'"', b"'", b")", b">")
        if is_whole and pictures.is_picture(data := transfer.salvage_base64(url[1])):
            self.add_picture(data)
            return b"cid:"
        return url[0]

    def _without_armour(self, text: str) -> str:
        armour = _ARMOURED.match(text, text.find("-----BEGIN PGP M"))
        if not armour:
            return text
        self.note(ENCRYPTED)
        inside, _, after = text[armour.end() :].partition(_ARMOUR_END)
        # Armour has no spaces, so words that were slipped into it stay.
        return "\n".join([text[: armour.start()], *(line for line in inside.split("\n") if " " in line), after])

    def _text(self, data: bytes, charset: str) -> str:
        room = MAX_TEXT_BYTES - self._text_bytes
        if len(data) > room:
            self.note(f"text after the first {MAX_TEXT_BYTES // 10**6} MB was not read")
            data = data[:room]
        self._text_bytes += len(data)
        return charsets.decode(data, charset).replace("\r\n", "\n").replace("\0", "")

    def _add_links(self, links: Iterable[Link]) -> None:
        self.links += islice(links, MAX_LINKS - len(self.links))

    def _decoded(self, part: Part) -> bytes:
        data, is_sound = transfer.decode(part.body(), part.encoding)
        if not is_sound:
            self.note("a part's base64 is broken")
        return data

    def _unwrapped(self, part: Part) -> Part:
        """`part` with its transfer encoding undone."""
        self._unwrapped_bytes += part.end - part.start
        if self._unwrapped_bytes > MAX_MESSAGE_BYTES:
            self._give_up(f"the encoded messages inside it come to more than {MAX_MESSAGE_BYTES // 10**6} MB")
        data = b"\n" + (self._decoded(part) if self.is_whole else b"")
        return replace(part, raw=data, start=1, end=len(data), encoding="")

    @staticmethod
    def _head(raw: bytes, start: int, end: int) -> Head:
        """Where a part starts with prose such as "Offer: ...", that is its text and no header."""
        head = find_head(raw, start, end)
        return head if not head.block or is_mail_head(head.block) else Head(b"", start)
