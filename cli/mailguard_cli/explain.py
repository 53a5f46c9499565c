"""`mailguard explain`."""

from pathlib import Path
from typing import Annotated

import typer

from mailguard.errors import SourceError
from mailguard.explanation import Opinion, opinions
from mailguard.scanner import Result, Scanner
from mailguard.sources.discovery import discover
from mailguard_cli.model_text import cut_offs_line
from mailguard_cli.options import MethodOption, ModelOption
from mailguard_cli.terminal import say


def command(
    path: Annotated[Path, typer.Argument(help="A message, picture or mailbox; - is standard input.")],
    key: Annotated[
        str | None, typer.Option(help="Only the message with this `key` in the output of scan --json.")
    ] = None,
    method: MethodOption = None,
    model: ModelOption = None,
) -> None:
    """Say why a message gets its verdict."""
    mails = (mail for mail in discover([path]).read() if key in (None, mail.place.key))
    scanner = Scanner.for_user(model, method=method, all_scores=True)
    explained = False
    for mail, message, judgement in scanner.read_and_judge(mails):
        explained = True
        _print_verdict(Result.of(mail, message, judgement))
        if judgement.score is not None:
            say(f"  {scanner.decision.bias:+5.1f}  to start with")
            for opinion in opinions(scanner, judgement.reading.added_to(message) if judgement.reading else message):
                _print_opinion(opinion)
        say()
    if not explained:
        raise SourceError(f"There is no message{f' with key {key}' if key else ''} in {path}. Check the path.")
    say("Shares are log-odds and add up: plus points to spam, minus to legitimate mail.")
    say(cut_offs_line(scanner.bundle, scanner.method))


def _print_verdict(result: Result) -> None:
    judgement = result.judgement
    say(f"From:    {result.sender}")
    say(f"Subject: {result.subject}")
    say(f"Verdict: {judgement.verdict}" + ("" if judgement.score is None else f" (score {judgement.score:.4f})"))
    if judgement.override:
        say(f"  The detectors were overruled, because {judgement.override}.")
    if judgement.spared:
        say("  A picture looks like spam, but its words do not read like spam, so the look alone does not decide.")
    for problem in result.problems:
        say(f"  Problem: {problem}")
    if reading := judgement.reading:
        say(f"  Read in pictures and PDFs: {' '.join(reading.text.split()) or 'no words'}")
        for link in reading.links:
            say(f"  QR code, not opened: {link}")


def _print_opinion(opinion: Opinion) -> None:
    if opinion.score is None:
        say(f"      0  {opinion.method} has no opinion")
        return
    say(f"  {opinion.share:+5.1f}  {opinion.method} (score {opinion.score:.3f})")
    for heading, reasons in (("for spam", opinion.for_spam), ("against", opinion.against)):
        if reasons:
            say(f"           {heading}: {'; '.join(reasons)}")
