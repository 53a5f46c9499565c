"""What reading pictures gains and costs, on pictures made here from the text of real mail."""

import io
import textwrap
from dataclasses import replace
from itertools import compress, cycle
from pathlib import Path

import numpy as np
import typer
from figures import share
from PIL import Image, ImageDraw, ImageFont

from mailguard.arrays import Flags
from mailguard.bundle import SHIPPED, Bundle, load_bundle
from mailguard.fusion import Verdict
from mailguard.message import Message, parse
from mailguard.scanner import Scanner
from mailguard.training.shipped.combining import with_picture
from mailguard.training.shipped.drawn_pictures import qr_code
from mailguard.training.shipped.mail_sources import MailSources

# Debian's fonts-liberation. The picture network was trained on none of them.
FONTS = ("LiberationSans-Regular", "LiberationSerif-Regular", "LiberationMono-Regular", "LiberationSans-Bold")
MOST_LINES = 40
TICKETS = (
    ("Your ticket", "Harbour Jazz Night\nDoors 19:30, row F, seat {n}\nShow this code at the entrance."),
    ("Boarding pass", "Flight NW{n} to Lisbon\nGate B12 closes at 08:45\nSeat 23C, one cabin bag"),
    ("Ihre Fahrkarte", "Regionalzug nach Kassel\nAuftrag {n}, 2. Klasse\nNur gültig mit Lichtbildausweis."),
    ("Parcel ready", "Locker 14, Mill Road\nScan this code or enter {n}\nPlease collect it by Friday."),
)
TICKET_CODES = ("https://{home}/t/{n}", "https://tickets.example.net/check/{n}", "M1DOE/PAT E{n} LHRLIS")


def main(data: Path, model: Path = SHIPPED, spam_sample: int = 200) -> None:
    bundle, sources, random = load_bundle(model), MailSources(data / "mail"), np.random.default_rng(0)
    recent = [one for one in sources.read("today", "scams") if one.message.text]
    spam = [_as_plain_text(one.message) for one in recent if one.is_spam]
    caught = list(compress(spam, _judged_spam(bundle, spam)))
    print(f"spam caught as plain text: {len(caught)} of {len(spam)}")
    _compare("a sample of that spam", bundle, [_pictured(m, random) for m in _some(caught, spam_sample, random)])

    letters = _some([one.message for one in sources.read("spamassassin/test") if not one.is_spam], 100, random)
    commercial = _some([one.message for one in sources.read(*sources.test)], 100, random)
    ham = [one.message for one in recent if not one.is_spam]
    plain = [_as_plain_text(message) for message in ham + commercial + letters]
    print("legitimate mail judged spam as plain text:", share(_judged_spam(bundle, plain)))
    _compare("that mail", bundle, [_pictured(message, random) for message in plain])
    files = sorted((data / "images/everyday-fullsize/ham").iterdir())
    shots = [with_picture(file.read_bytes(), letter, note=False) for file, letter in zip(files, cycle(letters))]
    _compare("everyday-fullsize", bundle, shots)
    _compare("tickets", bundle, [_ticket(message, random) for message in ham if message.sender_address])


def _compare(name: str, bundle: Bundle, messages: list[Message]) -> None:
    print(f"{name}, judged spam with an empty body")
    print("  no picture:", share(_judged_spam(bundle, [replace(message, pictures=()) for message in messages])))
    print("  picture, not read:", share(_judged_spam(bundle, messages, ocr=False)))
    print("  picture, read:", share(_judged_spam(bundle, messages)), flush=True)


def _judged_spam(bundle: Bundle, messages: list[Message], *, ocr: bool = True) -> Flags:
    return np.array([one.verdict is Verdict.SPAM for one in Scanner(bundle, ocr=ocr).judge(messages)])


def _some(messages: list[Message], count: int, random: np.random.Generator) -> list[Message]:
    return [messages[index] for index in random.permutation(len(messages))[:count]]


def _as_plain_text(message: Message) -> Message:
    body = parse(b"Content-Type: text/plain; charset=utf-8\n\n" + message.text.encode())
    return replace(
        body, **{key: getattr(message, key) for key in ("headers", "subject", "sender_name", "sender_address")}
    )


def _pictured(message: Message, random: np.random.Generator, code: str = "") -> Message:
    size, columns = int(random.integers(13, 25)), int(random.integers(50, 90))
    font = ImageFont.truetype(f"{random.choice(FONTS)}.ttf", size)
    lines = [part for line in message.text[:20_000].splitlines() for part in textwrap.wrap(line.strip(), columns)]
    lines, step = lines[:MOST_LINES], int(size * 1.4)
    picture = Image.new("RGB", (int(columns * size * 0.62) + 40, step * len(lines) + (300 if code else 100)), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(picture).text((20, 20 + number * step), line, "black", font)
    if code:
        picture.paste(qr_code(code), (20, step * len(lines) + 40))
    picture.save(stored := io.BytesIO(), "JPEG", quality=int(random.choice([40, 60, 75, 90])))
    return replace(message, text="", links=(), pictures=[stored.getvalue()])


def _ticket(sent: Message, random: np.random.Generator) -> Message:
    """A made-up ticket under a real legitimate sender's headers."""
    subject, text = TICKETS[random.integers(len(TICKETS))]
    number, home = random.integers(100, 99_999), sent.sender_address.rpartition("@")[2]
    ticket = replace(_as_plain_text(sent), subject=subject, text=text.format(n=number))
    return _pictured(ticket, random, random.choice(TICKET_CODES).format(home=home, n=number))


if __name__ == "__main__":
    typer.run(main)
