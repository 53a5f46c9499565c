"""The `mailguard` command: finds the subcommand, and turns expected failures into one line."""

import gc
import os
import sys
from importlib import import_module

from mailguard.errors import MailguardError
from mailguard_cli.terminal import note

# Each is a module of this package with a function `command`. Only the one that runs is imported.
COMMANDS = ("scan", "imap", "undo", "train", "eval", "learn", "explain", "filter", "serve", "status")


def run() -> None:
    # Scans run a process a core; idle BLAS threads would only cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Parsing makes many short-lived objects and few cycles. At the default, collecting costs a scan 5%.
    gc.set_threshold(50_000)
    # `filter` must pass its message on even where Typer would refuse the options, or cannot be imported.
    if sys.argv[1:2] == ["filter"]:
        sys.exit(import_module("mailguard_cli.filter").run(sys.argv[2:]))
    import typer

    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="A spam filter for mbox, Maildir and IMAP. Your mail never leaves this machine.")(lambda: None)
    for name in [word for word in sys.argv[1:2] if word in COMMANDS] or COMMANDS:
        app.command(name)(import_module(f"mailguard_cli.{name}").command)
    try:
        app(prog_name="mailguard")
    except MailguardError as error:
        note(f"mailguard: {error}")
        sys.exit(1)
