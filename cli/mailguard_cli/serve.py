"""`mailguard serve`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from mailguard.delivery.listening import LOOPBACK, default_socket, on_loopback, on_socket
from mailguard.delivery.live_scanner import LiveScanner
from mailguard.delivery.server import Server
from mailguard.errors import MailguardError
from mailguard_cli.log import warn
from mailguard_cli.options import MethodOption, ModelOption


def command(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help=f"Listen on {LOOPBACK}; 0 takes any free port.")
    ] = None,
    socket: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Listen on this Unix socket.", show_default="spamd.sock in the data folder"),
    ] = None,
    method: MethodOption = None,
    model: ModelOption = None,
) -> None:
    """Answer spamc and other SpamAssassin clients, with the model kept in memory."""
    if port is not None and socket:
        raise MailguardError("--port and --socket cannot be combined. Choose one.")
    path = socket or default_socket()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server = Server(LiveScanner(model, method, warn), warn)
        with on_socket(path) if port is None else on_loopback(port) as listener:
            warn(f"Listening on {path if port is None else f'{LOOPBACK}:{listener.getsockname()[1]}'}")
            server.serve(listener)
