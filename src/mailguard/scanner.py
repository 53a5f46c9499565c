"""The one way that anything gets scored: batches, fusion and verdicts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from mailguard.arrays import Flags, Floats, probability
from mailguard.bundle import Bundle, active_folder, load_bundle
from mailguard.config import load_config
from mailguard.detectors import METHODS, Detector, load_detector
from mailguard.errors import ModelError
from mailguard.fusion import FUSED, Verdict
from mailguard.learning import load_lessons
from mailguard.message import Message, parse
from mailguard.overrides import Overrides
from mailguard.reading import rules
from mailguard.reading.reader import Reading, read
from mailguard.sources.mail import Mail, Place
from mailguard.state import open_state

BATCH_MESSAGES = 128
BATCH_BYTES = 4_000_000
# 8-bit layers move a picture's log-odds by 0.03 on average, and seldom by more than this.
_ROUNDING_REACH = 0.2


@dataclass(frozen=True, slots=True)
class Judgement:
    """`score` is the probability of spam, `scores` that of each detector that ran and had an opinion.

    `override` says why the user's corrections, lists or correspondents changed the model's answer, if they did.
    `reading` is what the pictures and PDFs say, if they were read. `spared` is true where that kept it from spam.
    """

    verdict: Verdict
    score: float | None
    scores: Mapping[str, float]
    override: str = ""
    reading: Reading | None = None
    spared: bool = False


@dataclass(frozen=True, slots=True)
class Result:
    """What is reported of one message."""

    place: Place
    message_id: str
    sender: str
    subject: str
    images: int
    problems: Sequence[str]
    judgement: Judgement

    @classmethod
    def of(cls, mail: Mail, message: Message, judgement: Judgement) -> Self:
        return cls(
            mail.place,
            message.header("message-id"),
            message.header("from"),
            message.subject,
            len(message.pictures),
            (*mail.problems, *message.problems, *(judgement.reading.problems if judgement.reading else ())),
            judgement,
        )


class Scanner:
    """Judges messages by one method of a bundle. `all_scores` asks every detector, needed or not.

    With `ocr`, the fused method also judges what pictures and PDFs say.
    """

    def __init__(
        self,
        bundle: Bundle,
        *,
        method: str | None = None,
        all_scores: bool = False,
        ocr: bool = True,
        overrides: Overrides | None = None,
    ) -> None:
        self.method = method or bundle.default_method
        if self.method not in bundle.decisions:
            raise ModelError(
                f"This model has no method {self.method!r}. Choose from {', '.join(bundle.decisions)}, "
                "or train one with `mailguard train --method NAME`."
            )
        self.bundle = bundle
        self.decision = bundle.decisions[self.method]
        self.all_scores = all_scores
        self._reads = ocr and self.method == FUSED
        self.overrides = overrides or Overrides()
        asked = bundle.parts if all_scores else self.decision.votes
        self.detectors = {name: load_detector(name, bundle.parts[name]) for name in METHODS if name in asked}
        self._exact_detectors = {
            name: load_detector(name, replace(part, network=part.exact_network))
            for name in self.decision.votes
            if (part := bundle.parts[name]).exact_network
        }

    @classmethod
    def for_user(
        cls, model: Path | None = None, *, method: str | None = None, all_scores: bool = False, ocr: bool = True
    ) -> Self:
        """With the user's active model (unless another is named), corrections, correspondents and lists."""
        bundle = load_bundle(model or active_folder())
        with open_state(create=False) as state:
            overrides = Overrides(load_lessons(state), load_config())
        return cls(bundle, method=method, all_scores=all_scores, ocr=ocr, overrides=overrides)

    def scan(self, mails: Iterable[Mail]) -> Iterator[Result]:
        """One result for each mail, in order."""
        return (Result.of(*judged) for judged in self.read_and_judge(mails))

    def read_and_judge(self, mails: Iterable[Mail]) -> Iterator[tuple[Mail, Message, Judgement]]:
        """As `scan`, for callers that need the parsed message too."""
        for batch in _batches(mails):
            messages = [Message(scorable=False) if mail.raw is None else parse(mail.raw) for mail in batch]
            yield from zip(batch, messages, self.judge(messages), strict=True)

    def judge(self, messages: Sequence[Message]) -> list[Judgement]:
        rulings = [self.overrides.ruling(message) for message in messages]
        readable = np.zeros(len(messages), dtype=bool)
        if self._reads:
            readable[:] = [*map(rules.may_read, messages, rulings)]
        # A ruling and the choice to read work on the exact log-odds.
        exact = readable | np.array([*map(bool, rulings)], dtype=bool)
        log_odds = self._ask(messages, exact, ask_all=self.all_scores)
        readings = self._read_open_cases(messages, readable, log_odds)
        self._settle_close_calls(messages, log_odds)
        combined = self.decision.combine(log_odds).tolist()
        spared = {
            row
            for row, reading in readings.items()
            if rules.only_looks_bad(messages[row], reading, combined[row], self.decision, self._totals)
        }
        for row in spared:
            combined[row] = self.decision.spam_from - rules.SHORT_OF_SPAM
        chances = {name: probability(values).tolist() for name, values in log_odds.items()}
        judgements = []
        for index, (message, ruling) in enumerate(zip(messages, rulings, strict=True)):
            if not message.scorable:
                judgements.append(Judgement(Verdict.ERROR, None, {}))
                continue
            scores = {name: column[index] for name, column in chances.items() if column[index] == column[index]}
            final = ruling.apply(combined[index], self.decision) if ruling else combined[index]
            judgement = Judgement(
                self.decision.verdict(final),
                float(probability(final)),
                scores,
                reading=readings.get(index),
                spared=index in spared,
            )
            if ruling and final != combined[index]:
                judgement = replace(judgement, override=ruling.reason)
            elif not any(name in scores for name in self.decision.votes):
                judgement = replace(judgement, verdict=Verdict.UNSURE)
            judgements.append(judgement)
        return judgements

    def log_odds(self, messages: Sequence[Message]) -> dict[str, Floats]:
        """Each detector's calibrated answer, with none skipped."""
        return self._ask(messages, True, ask_all=True)

    def _ask(self, messages: Sequence[Message], exact: Flags | bool, *, ask_all: bool) -> dict[str, Floats]:
        """Ask each detector about the messages whose verdict it, with those after it, could still change.

        For the `exact` ones, that goes for their log-odds.
        """
        decision = self.decision
        scorable = np.array([message.scorable for message in messages], dtype=bool)
        has_say = {name: np.array([d.applies(message) for message in messages]) for name, d in self.detectors.items()}
        waiting = dict(decision.votes)
        total = np.full(len(messages), decision.bias)
        answered = np.zeros(len(messages), dtype=bool)
        cut_offs = (decision.unsure_from, decision.spam_from)
        log_odds = {}
        for name, detector in self.detectors.items():
            lowest = total + sum(vote.weight * vote.lowest * has_say[voter] for voter, vote in waiting.items())
            highest = total + sum(vote.weight * vote.highest * has_say[voter] for voter, vote in waiting.items())
            is_open = exact | (np.digitize(lowest, cut_offs) != np.digitize(highest, cut_offs))
            is_open = ask_all | ~answered | (is_open & (name in waiting and waiting[name].weight > 0))
            rows = np.flatnonzero(is_open & scorable & has_say[name]).tolist()
            log_odds[name] = answers = np.full(len(messages), np.nan)
            if rows:
                answers[rows] = self._answers(name, detector, [messages[row] for row in rows])
            if vote := waiting.pop(name, None):
                total += vote.share(answers)
                answered |= ~np.isnan(answers)
        return log_odds

    def _totals(self, messages: Sequence[Message]) -> Floats:
        return self.decision.combine(self._ask(messages, True, ask_all=False))

    def _read_open_cases(
        self, messages: Sequence[Message], readable: Flags, log_odds: dict[str, Floats]
    ) -> dict[int, Reading]:
        """Where the verdict is still open, judge again with what the pictures and PDFs say."""
        rows = np.flatnonzero(readable & rules.is_open(self.decision.combine(log_odds), self.decision)).tolist()
        readings = {row: read(messages[row]) for row in rows}
        if readings:
            extended = [readings[row].added_to(messages[row]) for row in rows]
            for name, answers in self._ask(extended, True, ask_all=self.all_scores).items():
                log_odds[name][rows] = answers
        return readings

    def _settle_close_calls(self, messages: Sequence[Message], log_odds: dict[str, Floats]) -> None:
        """Where an 8-bit network's rounding could decide the verdict, take the exact network's answer."""
        decision = self.decision
        for name, detector in self._exact_detectors.items():
            total = decision.combine(log_odds)
            distance = np.minimum(abs(total - decision.unsure_from), abs(total - decision.spam_from))
            is_close = (distance < decision.votes[name].weight * _ROUNDING_REACH) & ~np.isnan(log_odds[name])
            if rows := np.flatnonzero(is_close).tolist():
                log_odds[name][rows] = self._answers(name, detector, [messages[row] for row in rows])

    def _answers(self, name: str, detector: Detector, messages: Sequence[Message]) -> Floats:
        return self.bundle.parts[name].calibration.apply(detector.margins(messages))


def _batches(mails: Iterable[Mail]) -> Iterator[list[Mail]]:
    batch, size = [], 0
    for mail in mails:
        batch.append(mail)
        size += len(mail.raw or b"")
        if len(batch) == BATCH_MESSAGES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
