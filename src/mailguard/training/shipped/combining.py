"""Fitting `sender`, the calibrations, the fusion and the cut-offs of the shipped model."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from mailguard.arrays import Flags, Indices
from mailguard.bundle import Bundle, Part
from mailguard.domains import domain_of, organisation
from mailguard.fusion import FUSED
from mailguard.message import Message
from mailguard.training.deciding import calibrate, decide_alone, decide_fused
from mailguard.training.examples import Example, Run, labels_of, select, weights_of
from mailguard.training.fitting import default_votes, margins_of
from mailguard.training.methods import sender
from mailguard.training.shipped.mail_sources import MailSources, Sourced, distinct
from mailguard.training.shipped.masking import as_sent_directly, unscrubbed
from mailguard.training.shipped.picture_sources import LEFT_OUT_HAM, LEFT_OUT_SPAM, left_out

FOLDS = 5
NOTE_WORDS = 8
# What each family of sources counts for, as (ham, spam), whatever its size. Picture spam is rare today.
FUSION_SHARES = {
    "today": (0.35, 0.65),
    "commercial": (0.25, 0),
    "lists": (0.2, 0.1),
    "automated": (0.05, 0),
    "scams": (0, 0.1),
    "pictures": (0.25, 0.01),
}
SENDER_SHARES = {"today": (0.55, 0.75), "lists": (0.25, 0.15), "spamassassin": (0.15, 0.1), "automated": (0.05, 0)}


class Combination:
    """Holds the detectors' answers on all calibration mail, so that any part of that mail can make a bundle."""

    def __init__(self, data: Path, parts: Mapping[str, Part], run: Run) -> None:
        run.progress("Reading the calibration mail", 0, None)
        sources = MailSources(data / "mail")
        left_out_mail = _as_direct_mail(list(sources.read(*sources.calibration)))
        notes = [one.message for one in left_out_mail if one.source.startswith("lists/") and not one.is_spam]
        self.mail = [
            *left_out_mail,
            *(replace(one, message=unscrubbed(one.message)) for one in sources.read("today")),
            *_picture_mail(left_out(data / "images", LEFT_OUT_HAM, testing=False), notes, is_spam=False),
            *_picture_mail(left_out(data / "images", LEFT_OUT_SPAM, testing=False), notes, is_spam=True),
        ]
        self.is_today = np.array([one.source == "today" for one in self.mail])
        self.folds = sender_folds([one.message for one in self.mail])
        self._parts, self._run = parts, run
        with_headers = [name for name in sources.training if _family(name) in SENDER_SHARES]
        self._senders = _as_direct_mail(list(sources.read(*with_headers))[::4])
        run.progress("Asking the detectors", 0, None)
        self._examples = _by_shares(self.mail, FUSION_SHARES)
        self._margins = {name: margins_of(name, part, self._examples) for name, part in parts.items()}

    def bundle(self, used: Flags, *, without: Sequence[str] = ()) -> Bundle:
        """A model that has seen only the `used` rows of `mail`."""
        margins = self._margins | {"sender": np.full(len(self.mail), np.nan)}
        for fold in range(FOLDS):
            unseen = self.folds == fold
            margins["sender"][unseen] = margins_of(
                "sender", self._fit_sender(used & ~unseen), select(self._examples, unseen)
            )
        examples = select(self._examples, used)
        is_spam, weights = labels_of(examples), weights_of(examples)
        is_picture = np.array([one.source == "pictures" for one in self.mail])[used]
        parts, log_odds, decisions = {}, {}, {}
        for name, part in {**self._parts, "sender": self._fit_sender(used)}.items():
            # A message's label says little of the logo in it, and a picture's nothing of the note beside it.
            own = is_picture if name == "cnn-cbam-svm" else ~is_picture
            calibration = calibrate(margins[name][used][own], is_spam[own], weights[own], part.calibration)
            parts[name] = replace(part, calibration=calibration)
            log_odds[name] = calibration.apply(margins[name][used])
            decisions[name] = decide_alone(name, log_odds[name][own], is_spam[own])
        votes = {name: vote for name, vote in default_votes().items() if name not in without}
        return Bundle(parts, decisions | {FUSED: decide_fused(log_odds, is_spam, weights, votes)}, FUSED)

    def _fit_sender(self, used: Flags) -> Part:
        today = [self.mail[row] for row in np.flatnonzero(used & self.is_today)]
        part = sender.fit(_by_shares(self._senders + today, SENDER_SHARES), self._run, None)
        assert part
        return part


def sender_folds(messages: Sequence[Message]) -> Indices:
    """A fold for each message, the same for all mail from one registered domain."""
    domains = (domain_of(message.sender_address) for message in messages)
    return np.array([zlib.crc32((organisation(domain) or domain).encode()) % FOLDS for domain in domains])


def with_picture(picture: bytes, letter: Message, *, note: bool) -> Message:
    """The picture as the writer of `letter` might send it: with that letter's first words, or with no text."""
    return Message(
        headers={name: letter.headers[name] for name in ("from",) if name in letter.headers},
        sender_name=letter.sender_name,
        sender_address=letter.sender_address,
        text=" ".join(letter.text.split()[:NOTE_WORDS]) if note else "",
        pictures=[picture],
    )


def _picture_mail(pictures: list[bytes], letters: list[Message], *, is_spam: bool) -> list[Sourced]:
    return [
        Sourced(with_picture(picture, letter, note=note and not is_spam), is_spam, "pictures")
        for picture, letter, note in zip(pictures, cycle(letters), cycle((False, True)), strict=False)
    ]


def _as_direct_mail(mail: list[Sourced]) -> list[Sourced]:
    return distinct([replace(one, message=as_sent_directly(one.message, one.source)) for one in mail])


def _by_shares(mail: list[Sourced], shares: Mapping[str, tuple[float, float]]) -> list[Example]:
    sizes = Counter((_family(one.source), one.is_spam) for one in mail)
    return [
        Example(one.message, one.is_spam, shares[family][one.is_spam] / sizes[family, one.is_spam])
        for one in mail
        for family in [_family(one.source)]
    ]


def _family(source: str) -> str:
    return source.partition("/")[0]
