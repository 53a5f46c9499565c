"""Writing to the terminal. Text from mail or file names goes through `plain` first."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from mailguard.training.progress import Progress, unreported

# Control characters start escape sequences; direction marks reorder the rest of the line.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """One line that a terminal shows and does not act on. What its encoding lacks becomes "?"."""
    text = _ACTIVE.sub(" ", text)
    encoding = sys.stdout.encoding or "utf-8"
    return text if text.isascii() else text.encode(encoding, "replace").decode(encoding)


def say(line: str = "") -> None:
    print(plain(line))


def note(line: str) -> None:
    """Progress and warnings go to standard error, which keeps standard output fit for pipes."""
    print(plain(line), file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(*, log_stages: bool = False) -> Iterator[Progress]:
    """A bar on standard error. Where that is no terminal: nothing, or with `log_stages` a line a stage."""
    if not sys.stderr.isatty():
        yield _stage_log() if log_stages else unreported
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task, current = bar.add_task("", total=None), ""

        def show(stage: str, done: int, total: int | None) -> None:
            nonlocal task, current
            if stage != current:
                bar.remove_task(task)
                task, current = bar.add_task(stage, total=total), stage
            bar.update(task, completed=done)

        yield show


def _stage_log() -> Progress:
    seen = set()

    def log(stage: str, done: int, total: int | None) -> None:
        if stage not in seen:
            seen.add(stage)
            note(f"{stage} ...")

    return log
