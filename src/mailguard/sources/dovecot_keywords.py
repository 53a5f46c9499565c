"""Dovecot writes keywords as the letters a to z, and each folder has its own list of what they mean."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from string import ascii_lowercase

_LOCK_WAIT_SECONDS = 10
# As long as Dovecot waits before it takes a lock for that of a dead process.
_LOCK_STALE_SECONDS = 120


def translated(info: str, source: Path, target: Path) -> str:
    """The end of a file's name, such as ":2,Sa", with the letters that `target` has for the same keywords."""
    start, flags = info[:3], info[3:]
    meanings = _keywords(source) if flags != flags.upper() else {}
    keywords = [meanings[flag] for flag in flags if flag in meanings]
    letters = [flag for flag in flags if flag not in meanings]
    letters += (_letter(target, keyword) or _new_letter(target, keyword) for keyword in keywords)
    return start + "".join(sorted(set(letters)))


def _keywords(maildir: Path) -> dict[str, str]:
    file = maildir / "dovecot-keywords"
    text = file.read_text(errors="surrogateescape") if file.exists() else ""
    lines = re.findall(r"^([0-9]{1,2}) (.+)", text, re.MULTILINE)
    return {ascii_lowercase[int(number)]: name for number, name in lines if int(number) < len(ascii_lowercase)}


def _letter(maildir: Path, keyword: str) -> str:
    return next((letter for letter, name in _keywords(maildir).items() if name.lower() == keyword.lower()), "")


def _new_letter(maildir: Path, keyword: str) -> str:
    """Adds the keyword to the folder's list. Nothing if all 26 letters are taken."""
    with _locked(maildir):
        if letter := _letter(maildir, keyword):
            return letter
        keywords = _keywords(maildir)
        if not (free := [letter for letter in ascii_lowercase if letter not in keywords]):
            return ""
        keywords[free[0]] = keyword
        file, partial = maildir / "dovecot-keywords", maildir / "dovecot-keywords.mailguard"
        # Dovecot reads the list again only when its mtime, in whole seconds, has changed.
        changed = max(time.time(), file.stat().st_mtime + 1 if file.exists() else 0)
        lines = (f"{ascii_lowercase.index(letter)} {name}\n" for letter, name in sorted(keywords.items()))
        partial.write_text("".join(lines), errors="surrogateescape")
        os.utime(partial, (changed, changed))
        partial.replace(file)
        return free[0]


@contextmanager
def _locked(maildir: Path) -> Iterator[None]:
    """Dovecot's own lock on a folder's lists."""
    lock, deadline = maildir / "dovecot-uidlist.lock", time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            lock.touch(exist_ok=False)
            break
        except FileExistsError as error:
            with suppress(FileNotFoundError):
                if time.time() - lock.stat().st_mtime > _LOCK_STALE_SECONDS:
                    lock.unlink()
            if time.monotonic() > deadline:
                raise OSError(error.errno, f"{lock} is held") from error
            time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink()
