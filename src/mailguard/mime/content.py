"""What a reader gets to see of a message: text, links and pictures, gathered up to their limits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice, repeat
from urllib.parse import unquote_to_bytes

from mailguard import limits, pictures
from mailguard.html_cost import is_affordable
from mailguard.html_text import Link, read_html, read_markup
from mailguard.mime import charsets, transfer
from mailguard.mime.parts import Part

_URL = re.compile(r"https?://[^\s<>\"')\]]+")
_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]{1,50})", re.IGNORECASE)
_DATA_URL = re.compile(rb"data:image/[\w.+-]{1,20};base64,([A-Za-z0-9+/=\r\n]{100,})")
_ARMOURED = re.compile(r"-----BEGIN PGP MESSAGE-----\s.{0,1000}?^[A-Za-z0-9+/]{60}", re.DOTALL | re.MULTILINE)
_ARMOUR_END = "-----END PGP MESSAGE-----"
_MOST_PROBLEMS = 20
ENCRYPTED = "the message is encrypted, and mailguard has no key to read it"


@dataclass
class Content:
    """`is_whole` is False where a limit kept parts from being looked at."""

    texts: list[str] = field(default_factory=list)
    attached_texts: list[str] = field(default_factory=list)
    hidden_texts: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    pictures: list[bytes] = field(default_factory=list)
    remote_pictures: int = 0
    attachment_names: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    is_whole: bool = True
    pages_with_text: int = 0
    _text_bytes: int = 0
    _tags: int = 0
    _pixels: int = 0
    _scored_pictures: int = 0

    def note(self, problem: str) -> None:
        if problem not in self.problems and len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(problem)

    def add_picture(self, data: bytes) -> None:
        # Icons are never scored, so they must not use up the places of pictures that are.
        if self._scored_pictures >= limits.MAX_PICTURES or len(self.pictures) >= limits.MAX_PARTS:
            self.note(f"pictures after the first {len(self.pictures):,} were not looked at")
            return
        pixels, problem = pictures.inspect(data)
        if self._pixels + pixels > limits.MAX_MESSAGE_PIXELS:
            self.note(f"pictures past {limits.MAX_MESSAGE_PIXELS // 10**6:,} megapixels in all were not looked at")
            return
        self._pixels += pixels
        self._scored_pictures += bool(pixels)
        self.pictures.append(data)
        if problem:
            self.note(problem)

    def give_up(self, problem: str) -> None:
        self.is_whole = False
        if problem not in self.problems:
            self.problems.append(problem)

    def add_text(self, part: Part, *, is_page: bool) -> None:
        # Pages may be large for their data: pictures, so those are taken out before the limit applies.
        data, is_sound = transfer.decode(part.body(None if is_page else 3 * limits.MAX_TEXT_BYTES), part.encoding)
        if not is_sound:
            self.note("a part's base64 is broken")
            data = transfer.salvage_text(part.body(3 * limits.MAX_TEXT_BYTES))
        charset = part.charset
        if is_page:
            data = _DATA_URL.sub(self._take_data_url, data)
            if not charset and (meta := _META_CHARSET.search(data, 0, 2000)):
                charset = meta[1].decode()
        text = self.decoded_text(data, charset)
        if is_page:
            text = self._read_page(text)
        else:
            text = self._without_armour(text) if "-----BEGIN PGP M" in text else text
            self._add_links(map(Link, _URL.findall(text), repeat("")))
        if text := text.strip():
            is_body = not part.is_attached and (is_page or part.media_type in ("text/plain", ""))
            self.pages_with_text += is_page and is_body
            (self.texts if is_body else self.attached_texts).append(text)

    def _read_page(self, html: str) -> str:
        tags = html.count("<")
        self._tags += max(tags, len(html) // 250)  # long pages cost time too
        if self._tags <= limits.MAX_TAGS and is_affordable(html, tags):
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

    def decoded_text(self, data: bytes, charset: str) -> str:
        room = limits.MAX_TEXT_BYTES - self._text_bytes
        if len(data) > room:
            self.note(f"text after the first {limits.MAX_TEXT_BYTES // 10**6} MB was not read")
            data = data[:room]
        self._text_bytes += len(data)
        text = charsets.decode(data, charset)
        if "\ufffd" in text and "\ufffd".encode() not in data:
            self.note("some letters could not be read, because a part's charset is wrong")
        return (text.replace("\r\n", "\n") if "\r" in text else text).replace("\0", "")

    def _add_links(self, links: Iterable[Link]) -> None:
        self.links += islice(links, limits.MAX_LINKS - len(self.links))
