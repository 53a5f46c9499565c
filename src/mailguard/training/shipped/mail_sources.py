"""Which mail trains the shipped text detectors, which calibrates them, and which only tests them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mailguard.message import Message, parse
from mailguard.similarity import duplicate_groups
from mailguard.training.examples import Example
from mailguard.training.shipped.masking import wording_only

CALIBRATION_SOURCES = ("lists/jailhouse", "lists/openbmc", "automated/github", "scams")
# Of the commercial sources in alphabetical order, one in eight calibrates and another only tests.
COMMERCIAL_CYCLE, CALIBRATION_TURN, TEST_TURN = 8, 2, 6
MOST_FROM_A_SOURCE = 4000
# Weights go with the inverse root of a source's size, from this size up.
SMALL_SOURCE = 100
# Well below the weight of a user's own mail: a looser fit carries over better to mail from elsewhere.
MOST_WEIGHT = 0.4
OLD_SOURCES, OLD_WEIGHT = ("spamassassin/train", "enron"), 0.3


@dataclass(frozen=True)
class Sourced:
    message: Message
    is_spam: bool
    source: str


class MailSources:
    def __init__(self, mail: Path) -> None:
        self._mail = mail
        commercial = self._names("commercial")
        self.calibration = [*CALIBRATION_SOURCES, *commercial[CALIBRATION_TURN::COMMERCIAL_CYCLE]]
        self.test = commercial[TEST_TURN::COMMERCIAL_CYCLE]
        trainable = ["spamassassin/train", "enron", *self._names("lists"), *self._names("automated"), *commercial]
        self.training = [name for name in trainable if name not in self.calibration + self.test]

    def read(self, *sources: str) -> Iterator[Sourced]:
        for source in sources:
            for label in ("ham", "spam"):
                paths = sorted((self._mail / source / label).glob("*"))
                for index in sorted(np.random.default_rng(0).permutation(len(paths))[:MOST_FROM_A_SOURCE]):
                    yield Sourced(parse(paths[index].read_bytes()), label == "spam", source)

    def _names(self, family: str) -> list[str]:
        return sorted(f"{family}/{folder.name}" for folder in (self._mail / family).iterdir())


def read_written(folder: Path) -> Iterator[Sourced]:
    """The model-written mail: a file a kind, `%%` between messages, each starting with its subject."""
    for path in sorted(folder.glob("*/*.txt")):
        for written in path.read_text(encoding="utf-8").split("\n%%\n"):
            subject, _, text = written.strip().partition("\n")
            yield Sourced(Message(subject=subject, text=text), path.parent.name == "spam", f"written/{path.stem}")


def text_examples(mail: list[Sourced]) -> list[Example]:
    """Masked, without near-duplicates, and weighted so that no source drowns the others."""
    return weigh(distinct([Sourced(wording_only(one.message, one.source), one.is_spam, one.source) for one in mail]))


def distinct(mail: list[Sourced]) -> list[Sourced]:
    return [mail[index] for index in np.unique(duplicate_groups([one.message for one in mail]))]


def weigh(mail: list[Sourced]) -> list[Example]:
    _, kind, sizes = np.unique([f"{one.source} {one.is_spam}" for one in mail], return_inverse=True, return_counts=True)
    weights = MOST_WEIGHT * np.minimum(np.sqrt(SMALL_SOURCE / sizes), 1)[kind]
    weights[[one.source in OLD_SOURCES for one in mail]] *= OLD_WEIGHT
    return [Example(one.message, one.is_spam, float(weight)) for one, weight in zip(mail, weights, strict=True)]
