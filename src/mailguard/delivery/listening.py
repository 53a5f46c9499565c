"""The two places where a server may listen. The protocol has no login, so neither reaches beyond this machine."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mailguard import home
from mailguard.errors import RefusedError

LOOPBACK = "127.0.0.1"


def default_socket() -> Path:
    return home.data_folder() / "spamd.sock"


@contextmanager
def on_loopback(port: int) -> Iterator[socket.socket]:
    try:
        listener = socket.create_server((LOOPBACK, port), backlog=socket.SOMAXCONN)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise RefusedError(f"Cannot listen on port {port}: {cause}. Choose a free port above 1023.") from error
    with listener:
        yield listener


@contextmanager
def on_socket(path: Path) -> Iterator[socket.socket]:
    """A Unix socket that only its owner can open, removed at the end."""
    if not hasattr(socket, "AF_UNIX"):
        raise RefusedError("This system has no Unix sockets. Use --port.")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _clear(path)
            listener.bind(str(path))
            path.chmod(0o600)  # nobody can connect before `listen`, so this is not too late
            listener.listen(socket.SOMAXCONN)
            ours = path.stat()
        except OSError as error:
            raise RefusedError(f"Cannot listen on {path}: {error.strerror or error}. Choose another path.") from error
        try:
            yield listener
        finally:
            with suppress(OSError):
                if os.path.samestat(ours, path.stat()):
                    path.unlink()


def _clear(path: Path) -> None:
    """Remove the socket that a killed server left behind, and nothing else."""
    if not path.exists():
        return
    if not path.is_socket():
        raise RefusedError(f"{path} exists and is not a socket. Choose another path.")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        if probe.connect_ex(str(path)) != errno.ECONNREFUSED:
            raise RefusedError(f"{path} is in use by another server. Stop that one, or choose another path.")
    path.unlink()
