"""`mailguard scan`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from mailguard.errors import MailguardError
from mailguard.scanner import Result, Scanner
from mailguard.sources.discovery import Inventory, discover
from mailguard.training.progress import Progress, unreported
from mailguard.workers import default_jobs, scan_shards
from mailguard_cli import moving
from mailguard_cli.options import JsonOption, MethodOption, ModelOption
from mailguard_cli.rendering import print_csv, print_json, print_tables
from mailguard_cli.terminal import count, note, progress_bar


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Mailboxes, folders, messages or pictures; - is standard input."),
    ],
    as_json: JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print one CSV row a message.")] = False,
    all_scores: Annotated[bool, typer.Option("--all-scores", help="Ask every detector, needed or not.")] = False,
    method: MethodOption = None,
    model: ModelOption = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Worker processes.", show_default="one a core")] = None,
    move_spam: moving.MoveOption = False,
    folder: moving.FolderOption = None,
    junk: moving.JunkOption = None,
    since: moving.SinceOption = None,
    everything: moving.AllOption = False,
    rescan: moving.RescanOption = False,
    yes: moving.YesOption = False,
) -> None:
    """Judge mail, and list what is spam or unsure. With --move-spam, judge a Maildir's new mail and move spam."""
    if as_json and as_csv:
        raise MailguardError("--json and --csv cannot be combined. Choose one.")
    make_scanner = partial(Scanner.for_user, model, method=method, all_scores=all_scores)
    if move_spam:
        from mailguard_cli.maildir_moves import move_spam_in

        scope = moving.scope_of(folder, junk, since, everything=everything, rescan=rescan, move=True)
        show = print_json if as_json else print_csv if as_csv else print_tables
        move_spam_in(paths, scope, make_scanner, show, yes=yes)
        return
    if folder or junk or since or everything or rescan:
        raise MailguardError("--folder, --junk, --since, --all and --rescan go with --move-spam. Add it, or drop them.")
    inventory = discover(paths)
    scanner = make_scanner()
    workers = 1 if inventory.has_stream else jobs or default_jobs()
    if as_json or as_csv:
        (print_json if as_json else print_csv)(_results(scanner, inventory, workers, unreported))
    else:
        print_tables(_results_with_bar(scanner, inventory, workers))
    for warning in inventory.warnings:
        note(warning)
    if inventory.passed_over:
        note(f"Passed over {count(inventory.passed_over, 'file')} with no mail inside.")


def _results_with_bar(scanner: Scanner, inventory: Inventory, workers: int) -> Iterator[Result]:
    with progress_bar() as progress:
        yield from _results(scanner, inventory, workers, progress)


def _results(scanner: Scanner, inventory: Inventory, workers: int, progress: Progress) -> Iterator[Result]:
    done, total = 0, sum(shard.size for shard in inventory.shards)
    for shard, results in scan_shards(scanner, inventory.shards, workers):
        progress("Scanning", done, total or None)
        yield from results
        done += shard.size
