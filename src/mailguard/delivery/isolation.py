"""Running work in a process of its own, so that a crash in compiled code, an exit or a hang costs only that work."""

import json
import os
import signal
from collections.abc import Callable
from contextlib import suppress

from mailguard.errors import MailguardError


def describe(error: BaseException) -> str:
    """The cause and the next step, also for failures that nobody foresaw."""
    if isinstance(error, MailguardError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Raise the limit of this process."
    step = "Install mailguard again." if isinstance(error, ImportError) else "If it happens again, report it."
    return f"{type(error).__name__}: {error}. {step}"


def isolated(work: Callable[[], dict[str, str]], *, seconds: int) -> dict[str, str]:
    """What `work` returns, or a MailguardError. Where there is no fork (Windows), it runs in this process."""
    if not hasattr(os, "fork"):
        return work()
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as answer:
        with os.fdopen(writing, "wb") as pipe:
            if not (child := os.fork()):
                try:
                    pipe.write(json.dumps(_outcome(work, seconds)).encode())
                    pipe.flush()
                finally:
                    os._exit(0)  # the child must never return into its parent's code
        written = answer.read()
    status = 0
    with suppress(ChildProcessError):  # our caller may have told the system to reap children itself
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGALRM:
        raise MailguardError(f"Scoring took more than {seconds} seconds. Check the load on this machine.")
    if status or not written:
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise MailguardError(f"Scoring ended early ({cause}). Check the memory limit, and try `mailguard scan`.")
    outcome: dict[str, str] | str = json.loads(written)
    if isinstance(outcome, str):
        raise MailguardError(outcome)
    return outcome


def _outcome(work: Callable[[], dict[str, str]], seconds: int) -> dict[str, str] | str:
    try:
        # Standard output is the parent's: whatever a library printed there would end up in the mail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
        return work()
    except BaseException as error:
        return describe(error)
