"""`mailguard imap`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from mailguard.actions.sweep import Sweep, Tally
from mailguard.actions.watch import watch
from mailguard.config import load_config
from mailguard.fusion import Verdict
from mailguard.scanner import Result, Scanner
from mailguard.sources.imap.retries import persevere
from mailguard_cli import moving
from mailguard_cli.account import AccountOptions, credentials_for, with_account
from mailguard_cli.first_account import ask_for_account
from mailguard_cli.options import JsonOption, MethodOption, ModelOption
from mailguard_cli.rendering import print_json, print_tables
from mailguard_cli.terminal import note, say


@with_account
def command(
    move_spam: moving.MoveOption = False,
    keep_watching: Annotated[
        bool, typer.Option("--watch", help="Stay connected, and judge mail as it arrives.")
    ] = False,
    as_json: JsonOption = False,
    folder: moving.FolderOption = None,
    junk: moving.JunkOption = None,
    since: moving.SinceOption = None,
    everything: moving.AllOption = False,
    rescan: moving.RescanOption = False,
    yes: moving.YesOption = False,
    method: MethodOption = None,
    model: ModelOption = None,
    *,
    account: AccountOptions,
) -> None:
    """Judge the new mail of an IMAP account, and with --move-spam move spam to Junk."""
    if not (account.host or account.user or load_config().accounts) and sys.stdin.isatty():
        credentials = ask_for_account(account)
    else:
        credentials = credentials_for(account.resolve())
    folders, junk = folder or credentials.account.folders, junk or credentials.account.junk
    scope = moving.scope_of(folders, junk, since, everything=everything, rescan=rescan, move=move_spam)
    make_scanner = partial(Scanner.for_user, model, method=method)
    make_sweep = partial(Sweep, make_scanner=make_scanner, confirm=moving.confirmation(yes))
    if keep_watching:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            make_scanner()  # a wrong model or method should show now, not when mail comes
            note(f"Watching {credentials.account.address}" + ("." if move_spam else ", without moving anything."))
            _follow(watch(credentials, scope, make_sweep, note), as_json)
        return
    sweep = make_sweep(scope)
    try:
        (print_json if as_json else print_tables)(moving.counted(persevere(credentials, sweep.run, note)))
    finally:
        moving.summarise(sweep.tally, changes_only=sys.exception() is not None)


def _follow(events: Iterator[Result | Tally], as_json: bool) -> None:
    for event in events:
        if isinstance(event, Tally):
            moving.summarise(event, changes_only=True)
        elif as_json:
            print_json([event])
        elif event.judgement.verdict is not Verdict.HAM:
            say(f"{event.judgement.verdict}: {event.sender[:100]}: {event.subject[:200] or '; '.join(event.problems)}")
        sys.stdout.flush()
