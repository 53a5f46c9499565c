"""Telling how long an evaluation will still take."""

import sys
import time

from mailguard.training.progress import Progress
from mailguard_cli.terminal import note

_SECONDS_BETWEEN_LINES = 60


class TimeLeft:
    """A line after each fold. Where there is no terminal for a bar, also one a minute within a long stage."""

    def __init__(self, bar: Progress, *, folds: int, methods: int) -> None:
        self._bar, self._folds = bar, folds
        self._left, self._computed = folds * methods, 0
        self._started = self._stage_started = self._last_line = time.monotonic()
        self._stage, self._done = "", 0

    def fold_done(self, method: str, number: int, was_saved: bool) -> None:
        self._left -= 1
        self._computed += not was_saved
        line = f"{method}: fold {number} of {self._folds} {'resumed from an earlier run' if was_saved else 'done'}"
        if self._left and self._computed:
            line += f", {_about((time.monotonic() - self._started) / self._computed * self._left)} left"
        self._say(f"{line}.")

    def progress(self, stage: str, done: int, total: int | None) -> None:
        self._bar(stage, done, total)
        now = time.monotonic()
        if stage != self._stage or done < self._done:
            self._stage_started = now
        is_due = now - max(self._last_line, self._stage_started) > _SECONDS_BETWEEN_LINES
        if is_due and total and done and not sys.stderr.isatty():
            self._say(f"{stage}: {done / total:.0%}, {_about((now - self._stage_started) * (total / done - 1))} left.")
        self._stage, self._done = stage, done

    def _say(self, line: str) -> None:
        self._last_line = time.monotonic()
        note(line)


def _about(seconds: float) -> str:
    return f"about {seconds / 60:.0f} min" if seconds >= 90 else f"about {max(seconds, 1):.0f} s"
