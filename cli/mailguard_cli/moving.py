"""What `imap`, `scan --move-spam` and `undo` share: their options, the question, and the summary."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from mailguard.actions.scope import EVER, FIRST_RUN_DAYS, Scope, start_of
from mailguard.errors import MailguardError
from mailguard.scanner import Result
from mailguard_cli.rendering import TABLE_ROWS, print_table
from mailguard_cli.terminal import count, note

if TYPE_CHECKING:
    from mailguard.actions.checkpoints import Suspect
    from mailguard.actions.journal import Move
    from mailguard.actions.sweep import Confirm, Tally

ORIGINALS_LEFT = (
    "This server has neither MOVE nor UIDPLUS, so the mail was copied and the originals only flagged as deleted. "
    "Your mail program can expunge them."
)

_PANEL = "Moving"
MoveOption = Annotated[bool, typer.Option("--move-spam", help="Move spam to Junk.", rich_help_panel=_PANEL)]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask before moving.", rich_help_panel=_PANEL)]
FolderOption = Annotated[
    list[str] | None,
    typer.Option(
        "--folder", metavar="NAME", help="Look here instead of in the inbox. Repeatable.", rich_help_panel=_PANEL
    ),
]
JunkOption = Annotated[
    str | None, typer.Option("--junk", metavar="NAME", help="The folder for spam.", rich_help_panel=_PANEL)
]
SinceOption = Annotated[
    datetime | None,
    typer.Option(
        "--since",
        metavar="YYYY-MM-DD",
        formats=["%Y-%m-%d"],
        help=f"Go back to this day. A first run goes back {FIRST_RUN_DAYS} days.",
        rich_help_panel=_PANEL,
    ),
]
AllOption = Annotated[bool, typer.Option("--all", help="Go back to the oldest mail.", rich_help_panel=_PANEL)]
RescanOption = Annotated[
    bool, typer.Option("--rescan", help="Judge again what earlier runs have seen.", rich_help_panel=_PANEL)
]


def scope_of(
    folders: Iterable[str] | None,
    junk: str | None,
    since: datetime | None,
    *,
    everything: bool,
    rescan: bool,
    move: bool,
) -> Scope:
    if since and everything:
        raise MailguardError("--since and --all cannot be combined. Choose one.")
    if since and since > datetime.now():
        raise MailguardError(f"--since {since:%Y-%m-%d} is in the future. Give today or an earlier day.")
    earliest = EVER if everything else start_of(since.date()) if since else None
    return Scope(tuple(folders or ()), junk, earliest, rescan, move)


def list_mail(total: int, mail: "Iterable[Suspect | Move]") -> None:
    rows = [
        [f"{datetime.fromtimestamp(one.arrived):%Y-%m-%d}", one.sender, one.subject] for one in islice(mail, TABLE_ROWS)
    ]
    print_table(["Arrived", "From", "Subject"], rows)
    if total > len(rows):
        print(f"... and {total - len(rows):,} more.")


def ask(question: str, refusal: str) -> bool:
    """Without a terminal there is nobody to ask, and that is a failure, so that a script or a timer shows it."""
    if not sys.stdin.isatty():
        raise MailguardError(refusal)
    return typer.confirm(question, err=True)


def confirmation(yes: bool) -> "Confirm":
    def confirm(total: int, suspects: "Iterable[Suspect]") -> bool:
        if yes:
            return True
        with redirect_stdout(sys.stderr):  # standard output may be JSON
            list_mail(total, suspects)
        many = count(total, "message")
        return ask(f"Move these {many} to Junk?", f"This run would move {many}. Check the list, then add --yes.")

    return confirm


def summarise(tally: "Tally", *, changes_only: bool = False) -> None:
    if tally.reach and not changes_only:
        note(_reach(tally))
    if tally.learned_spam:
        note(f"Learned as spam: {count(tally.learned_spam, 'message')} that you moved to {tally.junk}.")
    if tally.learned_ham:
        note(f"Learned as legitimate: {count(tally.learned_ham, 'message')} that you took out of {tally.junk}.")
    if tally.moved:
        note(f"Moved {count(tally.moved, 'message')} to {tally.junk}. To put them back, run `mailguard undo`.")
        if tally.leaves_originals:
            note(ORIGINALS_LEFT)
    if tally.protected:
        note(f"Left in place: {count(tally.protected, 'message')} that you flagged, answered or kept out of Junk.")
    if tally.waiting and not changes_only:
        note(f"Not moved: {count(tally.waiting, 'message')} judged spam. --move-spam moves them.")
    if tally.too_old and not changes_only:
        note(f"Not moved: {count(tally.too_old, 'older message')} judged spam. --since or --all takes them in.")


def _reach(tally: "Tally") -> str:
    """Without it, "0 messages" would puzzle someone whose inbox is full."""
    folders, since = ", ".join(tally.reach), max(tally.reach.values())
    looked = f"Looked at {folders}" + (f" back to {datetime.fromtimestamp(since):%Y-%m-%d}" if since else "")
    if not tally.is_first:
        return f"{looked}, for mail that no earlier run has seen. --rescan takes in the rest."
    return f"{looked}. --since or --all goes further." if since else f"{looked}."


def counted(results: Iterable[Result]) -> Iterator[Result]:
    """Shows a running count. The next line overwrites it, so unlike a bar it is not in the way of a question."""
    for number, result in enumerate(results, start=1):
        if number % 100 == 0 and sys.stderr.isatty():
            print(f"{number:,} judged", end="\r", file=sys.stderr, flush=True)
        yield result
