"""Made-up mail, and a tiny model that calls all of it ham, so that the block list alone decides what is spam."""

import random
from email.utils import formatdate

from mailguard import home
from mailguard.bundle import Bundle, Part, save_bundle
from mailguard.fusion import Decision, Vote


def letter(number, sender="ann@friends.example", *, wording=None, received=None):
    words = random.Random(f"{sender}{number}" if wording is None else wording)
    text = " ".join("".join(words.choices("abcdefghijklmnop", k=6)) for _ in range(40))
    return (
        f"Received: by mx.home.example id {number}; {formatdate(received)}\r\n"
        f"From: {sender}\r\nTo: me@home.example\r\nSubject: Letter {number}\r\nMessage-ID: <{number}.{sender}>\r\n"
        f"Content-Type: text/plain; charset=utf-8\r\n\r\n{text}\r\nFrom here on: café \r\n"
    ).encode()


def ham(count, first=0):
    return [letter(number) for number in range(first, first + count)]


def spam(count, first=0):
    return [letter(number, "offers@spam.example") for number in range(first, first + count)]


def install_model():
    part = Part({"weights": {}, "intercept": -5.0})
    decision = Decision({"sender": Vote(1, -10, 10)}, bias=0.0, unsure_from=0, spam_from=2)
    save_bundle(Bundle({"sender": part}, {"sender": decision}, "sender"), home.model_folder())
    home.config_file().write_text('block = ["spam.example"]\n')
