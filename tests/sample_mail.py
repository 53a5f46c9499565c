"""Made-up mail for tests: seeded, and easy to tell apart."""

import io
import json
import random
from email.message import EmailMessage
from email.utils import formatdate
from pathlib import Path

from PIL import Image, ImageDraw

EXAMPLES = Path(__file__).parents[1] / "examples" / "mail"

HAM_WORDS = "meeting agenda garden draft minutes review lunch thursday patch notes weekend colleague attached thanks"
SPAM_WORDS = "winner cash pills casino bonus jackpot unclaimed lottery million miracle guaranteed viagra prize urgent"


def letter(text, *, subject="Hello", sender="Pat <pat@example.org>", picture=None, html=False, **headers):
    message = EmailMessage()
    for name, value in {"From": sender, "Subject": subject, **headers}.items():
        if value is not None:
            message[name.replace("_", "-")] = value
    message.set_content(text, subtype="html" if html else "plain")
    if picture:
        message.add_attachment(picture, "image", "png", filename="picture.png")
        message.set_boundary("part")
    return message.as_bytes()


def drawing(is_spam, number, size=(160, 120)):
    """Spam is lines of red text; ham is coloured blobs."""
    dice = random.Random(number)
    picture = Image.new("RGB", size, "white" if is_spam else (dice.randrange(120), 140, dice.randrange(255)))
    pen = ImageDraw.Draw(picture)
    for line in range(9):
        if is_spam:
            pen.text((4, 13 * line), " ".join(dice.choices(SPAM_WORDS.split(), k=5)), fill="red")
        else:
            left, top = dice.randrange(120), dice.randrange(90)
            pen.ellipse((left, top, left + 40, top + 30), fill=(dice.randrange(90), dice.randrange(255), 90))
    stored = io.BytesIO()
    picture.save(stored, "PNG")
    return stored.getvalue()


def sample(is_spam, number, *, words=None, picture=False, **headers):
    """Later numbers are newer."""
    dice = random.Random(f"{is_spam} {number}")
    vocabulary = (words or (SPAM_WORDS if is_spam else HAM_WORDS)).split()
    filler = ["".join(dice.choices("abcdefghilmnoprstu", k=6)) for _ in range(12)]
    return letter(
        " ".join(dice.sample(dice.choices(vocabulary, k=30) + filler, k=42)),
        subject=" ".join(dice.choices(vocabulary, k=3)),
        picture=drawing(is_spam, number) if picture else None,
        Date=formatdate(1_750_000_000 + 3600 * number),
        Message_ID=f"<{dice.getrandbits(64):x}@example.org>",
        **{"sender": f"{filler[0]}@example.org"} | headers,
    )


def write_files(folder, messages):
    folder.mkdir(parents=True, exist_ok=True)
    for number, raw in enumerate(messages):
        (folder / f"{number:04}.eml").write_bytes(raw)
    return folder


def write_maildir(folder, messages, flags="S"):
    for part in ("cur", "new", "tmp"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, raw in enumerate(messages):
        (folder / "cur" / f"{1_750_000_000 + number}.{flags}{number}.test:2,{flags}").write_bytes(raw)
    return folder


def write_mbox(path, messages):
    path.write_bytes(b"".join(b"From pat@example.org Mon Dec 14 12:00:00 2026\n" + raw + b"\n" for raw in messages))
    return path


def write_labelled(folder, each, **options):
    for is_spam, name in enumerate(("ham", "spam")):
        write_files(folder / name, (sample(bool(is_spam), number, **options) for number in range(each)))
    return folder


def rows(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def assert_one_line_failure(done, words):
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert words in done.stderr
