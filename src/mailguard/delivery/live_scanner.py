"""A scanner that follows the user's model, corrections and config while a server runs."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mailguard import home
from mailguard.bundle import MANIFEST, active_folder
from mailguard.delivery.isolation import describe
from mailguard.scanner import Scanner

# A failed load is tried again even if no file changes: the state file may only have been locked.
RETRY_SECONDS = 10.0
# A load takes a fraction of this. If it is stuck behind a lock, the other requests go on with the last scanner.
_PATIENCE_SECONDS = 2.0

_Stamp = tuple[int, ...] | None


class _Stamps(NamedTuple):
    model: _Stamp
    state: _Stamp
    config: _Stamp


class LiveScanner:
    """Raises if the first load fails. After that it warns, and keeps the last scanner that worked."""

    def __init__(self, model: Path | None, method: str | None, warn: Callable[[str], None]) -> None:
        self._model, self._method, self._warn = model, method, warn
        self._lock = threading.Lock()
        self._loaded = self._tried = self._stamps()
        self._tried_at = time.monotonic()
        self._complaint = ""
        self._scanner = Scanner.for_user(model, method=method)

    def current(self) -> Scanner:
        """Looks at the files for every message, so that a correction holds for the very next one."""
        if self._stamps() != self._loaded:
            patience = max(self._tried_at + _PATIENCE_SECONDS - time.monotonic(), 0)
            if self._lock.acquire(timeout=patience):
                try:
                    self._reload()
                finally:
                    self._lock.release()
        return self._scanner

    def _reload(self) -> None:
        stamps = self._stamps()
        if stamps == self._loaded or (stamps == self._tried and time.monotonic() < self._tried_at + RETRY_SECONDS):
            return
        self._tried, self._tried_at = stamps, time.monotonic()
        try:
            fresh = Scanner.for_user(self._model, method=self._method)
        except Exception as error:
            if (complaint := describe(error)) != self._complaint:
                self._warn(f"{complaint} Until then, the last model and settings stay in use.")
            self._complaint = complaint
            return
        if stamps.model == self._loaded.model:
            self._scanner.overrides = fresh.overrides  # the networks stay warm
        else:
            self._scanner = fresh
        self._loaded, self._complaint = stamps, ""

    def _stamps(self) -> _Stamps:
        manifest = (self._model or active_folder()) / MANIFEST
        return _Stamps(_stamp(manifest), _stamp(home.state_file()), _stamp(home.config_file()))


def _stamp(file: Path) -> _Stamp:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
