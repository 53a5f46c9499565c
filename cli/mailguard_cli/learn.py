"""`mailguard learn`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mailguard.errors import MailguardError, SourceError
from mailguard.learning import forget, learn
from mailguard.message import parse
from mailguard.sources.discovery import discover
from mailguard.state import open_state
from mailguard_cli.terminal import count, note, say


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Messages or mailboxes; - is standard input.")],
    spam: Annotated[bool, typer.Option("--spam", help="They are spam.")] = False,
    ham: Annotated[bool, typer.Option("--ham", help="They are legitimate.")] = False,
    drop: Annotated[bool, typer.Option("--forget", help="Take an earlier correction back.")] = False,
) -> None:
    """Correct a verdict. It holds from the next scan on, also for similar mail."""
    if spam + ham + drop != 1:
        raise MailguardError("Give exactly one of --spam, --ham and --forget.")
    inventory = discover(paths)
    for warning in inventory.warnings:
        note(warning)
    if not inventory.shards:
        raise SourceError(f"There is no mail in {', '.join(map(str, paths))}. Check the path.")
    changed = Counter[bool]()
    # A transaction a shard, so that a long run does not lock out a scan or a move.
    for shard in inventory.shards:
        with open_state(create=not drop) as state:
            for mail in shard.read():
                if mail.raw is None or not (message := parse(mail.raw)).scorable:
                    note(f"Could not read {mail.place.source}.")
                else:
                    changed[forget(state, message) if drop else learn(state, message, is_spam=spam)] += 1
    messages = count(changed[True], "message")
    done = f"Forgot {messages}" if drop else f"Learned {messages} as {'spam' if spam else 'legitimate'}"
    rest = f"; {changed[False]:,} {'had not been learned' if drop else 'known already'}" if changed[False] else ""
    say(f"{done}{rest}.")
