"""How long work tells its caller where it is."""

from collections.abc import Callable, Sequence

Progress = Callable[[str, int, int | None], None]
"""Called with the stage's name, the steps done and the steps in all (None while unknown)."""


def unreported(stage: str, done: int, total: int | None) -> None:
    """The `Progress` of callers that do not care."""


Record = Callable[[str, str, Sequence[float]], None]
"""Called with a finished learning curve: what was measured, after each what, and the values."""


def unrecorded(measure: str, unit: str, values: Sequence[float]) -> None:
    """The `Record` of callers that do not care."""
