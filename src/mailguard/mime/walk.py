"""Walking a message's parts, and deciding what each of them is."""

import re
from dataclasses import replace
from itertools import islice

from fast_mail_parser import ParseError

from mailguard import limits, pictures
from mailguard.mime import transfer
from mailguard.mime.content import ENCRYPTED, Content
from mailguard.mime.headers import Head, find_head, is_mail_head, shown_text
from mailguard.mime.parts import Part

_PAGE_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|table|div|p>|a |img |font)", re.I)
_PAGE_NAMES = (".htm", ".html", ".shtml", ".xhtml", ".svg")
_PAGE_TYPES = ("text/html", "text/x-amp-html", "application/xhtml+xml", "image/svg+xml")
_MESSAGE_TYPES = ("message/rfc822", "message/global", "message/news", "message/partial")
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]|\A%PDF|\A-----BEGIN|\A\{\\rtf")
_SIGNED_DATA = bytes.fromhex("2a864886f70d010702")  # its object identifier, RFC 5652, 5.1
_LEGIBLE_RUN = re.compile(rb"[^\0-\x08\x0e-\x1f]{100,}|[ -~]{20,}")
_PEEK_BYTES = 400


class Walk:
    """One pass over one message, which fills `content`."""

    def __init__(self) -> None:
        self.content = Content()
        self._parts = self._header_bytes = self._unwrapped_bytes = 0
        # Typed as something else but legible. They are read if the message has nothing more to show.
        self._mislabelled: list[Part] = []
        self.pdfs: list[Part] = []

    def open(self, raw: bytes, head: Head, end: int) -> Part:
        """The part under `head`. One whose headers the library refuses is taken as raw text."""
        self._parts += 1
        self._header_bytes += (size := len(head.block) + len(head.strays))
        if self._header_bytes > limits.MAX_ALL_HEADER_BYTES:
            self.content.give_up(f"the headers of all parts are larger than {limits.MAX_ALL_HEADER_BYTES // 10**6} MB")
            head = Head(b"", end)
        elif size >= limits.MAX_HEADER_BYTES - _PEEK_BYTES:
            self.content.give_up(f"the headers are larger than {limits.MAX_HEADER_BYTES // 10**6} MB")
        if head.strays.strip():
            self.content.note("a line among the headers is no header")
            self.content.attached_texts.append(self.content.decoded_text(head.strays, ""))
        try:
            return Part.of(raw, head, end)
        except ParseError:
            self.content.note("a part was read as raw text, because its headers are broken")
            return Part.of(raw, Head(b"", max(head.body_start - len(head.block) - 1, 0)), end)

    def read(self, root: Part) -> None:
        self._read(root, 0)
        if not (self.content.texts or self.content.attached_texts or self.content.pictures):
            for part in self._mislabelled:
                self.content.add_text(part, is_page=False)

    def decoded_pdfs(self) -> list[bytes]:
        pdfs = [self._decoded(part) for part in self.pdfs]
        if any(len(pdf) > limits.MAX_PDF_BYTES for pdf in pdfs):
            self.content.note(f"a PDF is larger than {limits.MAX_PDF_BYTES // 10**6} MB")
        return [pdf for pdf in pdfs if len(pdf) <= limits.MAX_PDF_BYTES]

    def _read(self, part: Part, depth: int) -> None:
        media_type = part.media_type
        if not self.content.is_whole:
            return
        if depth > limits.MAX_NESTING:
            self.content.give_up(f"parts are nested more than {limits.MAX_NESTING} deep")
            return
        if media_type.startswith("multipart/"):
            self._read_multipart(part, depth)
            return
        if name := part.headers.file_name:
            self.content.attachment_names.append(name)
        name = name.lower()
        if media_type in _MESSAGE_TYPES:
            self._read_message(part, depth)
        elif media_type == "application/pgp-encrypted":
            self.content.note(ENCRYPTED)
        elif media_type.endswith("pkcs7-mime"):
            self._read_smime(part, depth)
        elif media_type.endswith("ms-tnef"):
            self.content.note("an Outlook attachment (winmail.dat) was not opened")
        elif not media_type.startswith("message/") and media_type != "text/rfc822-headers":
            self._read_leaf(part, name, depth)

    def _read_leaf(self, part: Part, name: str, depth: int) -> None:
        """By content first: a picture or a page is shown whatever type it claims."""
        media_type = part.media_type
        start = transfer.decode(part.body(_PEEK_BYTES), part.encoding)[0]
        is_text = media_type.startswith("text/") or not media_type
        if len(start) < _PEEK_BYTES // 4 and part.end - part.start > _PEEK_BYTES:  # padded with what decodes to nothing
            start = transfer.decode(part.body(limits.MAX_TEXT_BYTES), part.encoding)[0][:_PEEK_BYTES]
        if pictures.is_picture(start) and (not is_text or _BINARY.search(start)):
            data = self._decoded(part)
            self.content.add_picture(data)
            if is_text:  # a client shows it as text, so a picture at its start must not hide the rest
                legible = b"\n" + b" ".join(_LEGIBLE_RUN.findall(data, 0, limits.MAX_TEXT_BYTES))
                self.content.add_text(replace(part, raw=legible, start=1, end=len(legible), encoding=""), is_page=True)
        elif media_type in _PAGE_TYPES or name.endswith(_PAGE_NAMES):
            self.content.add_text(part, is_page=True)
        elif name.endswith(".eml"):
            self._read_message(part, depth)
        elif media_type.startswith("text/") or name.endswith(".txt"):
            self.content.add_text(part, is_page=False)
        elif _PAGE_START.match(start) or not media_type:
            self.content.add_text(part, is_page=bool(_PAGE_START.match(start)))
        elif start.strip():
            if b"%PDF-" in start or media_type == "application/pdf":
                self.pdfs.append(part)
            if media_type.startswith("image/"):
                self.content.note("a picture is damaged, or not a JPEG, PNG, GIF, WebP or BMP file")
            if not _BINARY.search(start):
                self._mislabelled.append(part)

    def _read_multipart(self, part: Part, depth: int) -> None:
        boundary, is_declared = part.boundary()
        if not is_declared and part.encoding in ("base64", "quoted-printable"):  # against RFC 2045, 6.4
            part = self._unwrapped(part)
            boundary, is_declared = part.boundary()
        ranges = list(islice(part.children(boundary), max(limits.MAX_PARTS - self._parts, 0) + 1)) if boundary else []
        if not is_declared or not ranges:
            self.content.note("a multipart body lacks its boundary")
        if not ranges:
            self.content.add_text(part, is_page=bool(_PAGE_START.match(part.body(_PEEK_BYTES))))
            return
        if self._parts + len(ranges) > limits.MAX_PARTS:
            self.content.give_up(f"the message has more than {limits.MAX_PARTS:,} parts")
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
        before = self.content.pages_with_text
        twins = [child for child in children if child.media_type in ("text/plain", "") and not child.is_attached]
        for child in reversed(children):  # the last is the one that clients prefer (RFC 2046, 5.1.4)
            if child.media_type not in ("text/plain", "") or child.is_attached:
                self._read(child, depth)
        if self.content.pages_with_text == before:
            for twin in reversed(twins):
                self._read(twin, depth)

    def _read_message(self, part: Part, depth: int) -> None:
        if part.encoding in ("base64", "quoted-printable"):
            part = self._unwrapped(part)
        start = part.start
        if part.raw.startswith((b"From ", b">From "), start, part.end):
            start = part.raw.find(b"\n", start, part.end) + 1 or start
        head = self._head(part.raw, start, part.end)
        inner = self.open(part.raw, head, part.end)
        if subject := shown_text(inner.headers.get("subject", [""])[0], b"subject", head.block):
            self.content.texts.append(subject)
        self._read(inner, depth + 1)

    def _read_smime(self, part: Part, depth: int) -> None:
        """Signed S/MIME holds its message as it is, inside the signature's wrapping."""
        part = self._unwrapped(part)
        wrapping = part.body(_PEEK_BYTES)
        if _SIGNED_DATA not in wrapping:
            self.content.note(ENCRYPTED)
        elif (start := part.start + wrapping.lower().find(b"content-type:")) >= part.start:
            self._read(self.open(part.raw, find_head(part.raw, start, part.end), part.end), depth + 1)

    def _decoded(self, part: Part) -> bytes:
        data, is_sound = transfer.decode(part.body(), part.encoding)
        if not is_sound:
            self.content.note("a part's base64 is broken")
        return data

    def _unwrapped(self, part: Part) -> Part:
        """`part` with its transfer encoding undone."""
        self._unwrapped_bytes += part.end - part.start
        if self._unwrapped_bytes > limits.MAX_MESSAGE_BYTES:
            self.content.give_up(
                f"the encoded messages inside it come to more than {limits.MAX_MESSAGE_BYTES // 10**6} MB"
            )
        data = b"\n" + (self._decoded(part) if self.content.is_whole else b"")
        return replace(part, raw=data, start=1, end=len(data), encoding="")

    @staticmethod
    def _head(raw: bytes, start: int, end: int) -> Head:
        """Where a part starts with prose such as "Offer: ...", that is its text and no header."""
        head = find_head(raw, start, end)
        return head if not head.block or is_mail_head(head.block) else Head(b"", start)
