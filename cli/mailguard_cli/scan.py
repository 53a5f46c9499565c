"""`mailguard scan`."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from mailguard.errors import MailguardError
from mailguard.scanner import Result, Scanner
from mailguard.sources.discovery import Inventory, discover
from mailguard.sources.files import STANDARD_INPUT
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
    no_ocr: Annotated[bool, typer.Option("--no-ocr", help="Do not read the words in pictures and PDFs.")] = False,
    method: MethodOption = None,
    model: ModelOption = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Worker processes.", show_default="one a core")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Scan on this Dask cluster, which shares the storage.")
    ] = None,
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
    if scheduler and (jobs or move_spam):
        raise MailguardError("--scheduler cannot be combined with --jobs or --move-spam. Choose one.")
    make_scanner = partial(Scanner.for_user, model, method=method, all_scores=all_scores, ocr=not no_ocr)
    if move_spam:
        from mailguard_cli.maildir_moves import move_spam_in

        scope = moving.scope_of(folder, junk, since, everything=everything, rescan=rescan, move=True)
        show = print_json if as_json else print_csv if as_csv else print_tables
        move_spam_in(paths, scope, make_scanner, show, yes=yes)
        return
    if folder or junk or since or everything or rescan:
        raise MailguardError("--folder, --junk, --since, --all and --rescan go with --move-spam. Add it, or drop them.")
    if scheduler:
        inventory, by_shard = _on_cluster(scheduler, paths, make_scanner())
    else:
        inventory = discover(paths)
        by_shard = scan_shards(make_scanner(), inventory.shards, 1 if inventory.has_stream else jobs or default_jobs())
    if as_json or as_csv:
        (print_json if as_json else print_csv)(chain.from_iterable(by_shard))
    else:
        print_tables(_with_bar(by_shard, inventory))
    for warning in inventory.warnings:
        note(warning)
    if inventory.passed_over:
        note(f"Passed over {count(inventory.passed_over, 'file')} with no mail inside.")


def _on_cluster(address: str, paths: list[Path], scanner: Scanner) -> tuple[Inventory, Iterator[Iterable[Result]]]:
    from mailguard.cluster import scan_on_cluster

    # The workers have working directories of their own.
    roots = [path if str(path) == STANDARD_INPUT else path.absolute() for path in paths]
    inventory = discover(roots)
    if inventory.has_stream:
        raise MailguardError("A cluster cannot read standard input or a pipe. Save it to the shared storage first.")
    return inventory, scan_on_cluster(address, scanner, inventory.shards, roots)


def _with_bar(by_shard: Iterator[Iterable[Result]], inventory: Inventory) -> Iterator[Result]:
    done, total = 0, sum(shard.size for shard in inventory.shards)
    with progress_bar() as progress:
        for shard, results in zip(inventory.shards, by_shard, strict=True):
            progress("Scanning", done, total or None)
            yield from results
            done += shard.size
