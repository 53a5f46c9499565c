"""The labelled mail that `train` and `eval` work on: from their options, or else found."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mailguard import home
from mailguard.actions.journal import unreviewed_moves
from mailguard.arrays import Flags
from mailguard.bundle import SHIPPED, load_bundle
from mailguard.config import load_config
from mailguard.errors import SourceError
from mailguard.learning import load_lessons
from mailguard.overrides import Overrides
from mailguard.scanner import Scanner
from mailguard.sources.discovery import discover
from mailguard.sources.mail import Mail, Role
from mailguard.sources.tables import TABLE_SUFFIXES, is_table, read_table
from mailguard.state import open_state
from mailguard.table import Table
from mailguard.training.corpus import MOST_OF_A_CLASS, Corpus, read_corpus
from mailguard.training.examples import labels_of
from mailguard_cli.account import AccountOptions, account_mail
from mailguard_cli.terminal import note, progress_bar

LabelledPaths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="A mail tree with a Junk folder, a folder with ham/ and spam/, or a CSV table that ends in a label.",
        show_default="the config's, $MAIL, ~/Mail, ~/Maildir",
    ),
]
HamOption = Annotated[list[Path] | None, typer.Option("--ham", metavar="PATH", help="Mail that is all legitimate.")]
SpamOption = Annotated[list[Path] | None, typer.Option("--spam", metavar="PATH", help="Mail that is all spam.")]
ImapOption = Annotated[bool, typer.Option("--imap", help="Read the folders of an IMAP account.")]
FromScratchOption = Annotated[bool, typer.Option("--from-scratch", help="Do not build on the shipped model.")]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed and mail give the same model.")]
EpochsOption = Annotated[
    int | None, typer.Option(min=1, help="Passes of a network over its data.", show_default="the method's own")
]
WeightsOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A pretrained network's model.safetensors.", show_default="Hugging Face"),
]


def labelled_table(paths: Sequence[Path], *, with_mail: bool) -> Table | None:
    """The table that `paths` name, if they name one. `with_mail` is whether other options name mail."""
    if not (tables := list(filter(is_table, paths))):
        return None
    if with_mail or len(paths) > 1:
        if all(path.suffix.lower() not in TABLE_SUFFIXES for path in tables):
            return None  # stray files among mail, as a shell's * gives them
        raise SourceError(f"{tables[0]} is a table, which cannot be combined with other data. Give it alone.")
    return read_table(tables[0])


def read_labelled(
    paths: Sequence[Path], *, ham: Sequence[Path] = (), spam: Sequence[Path] = (), account: AccountOptions | None = None
) -> Corpus:
    """Read it all. `account` is None unless IMAP is wanted."""
    if not (paths or ham or spam) and account is None:
        paths = _usual_places()
        note(f"Found mail in {', '.join(map(str, paths))}.")
    inventories = {None: discover(paths), Role.LABELLED_HAM: discover(ham), Role.LABELLED_SPAM: discover(spam)}

    def mails() -> Iterator[Mail]:
        for role, inventory in inventories.items():
            for mail in inventory.read():
                yield replace(mail, place=replace(mail.place, role=role)) if role else mail
        if account is not None:
            yield from account_mail(account, MOST_OF_A_CLASS)

    with open_state(create=False) as state:
        lessons, own_moves = load_lessons(state), unreviewed_moves(state)
    # Reading pictures takes a third of a second each, and a doubtful message left in or out matters little.
    screen = Scanner(load_bundle(SHIPPED), ocr=False, overrides=Overrides(lessons, load_config()))
    with progress_bar() as progress:
        corpus = read_corpus(mails(), corrected=lessons.labels, own_moves=own_moves, screen=screen, progress=progress)
    for inventory in inventories.values():
        for warning in inventory.warnings:
            note(warning)
    return corpus


def describe(corpus: Corpus) -> None:
    _note_counts(labels_of(corpus.examples))
    for reason, number in corpus.left_out.items():
        note(f"Left out {number:,} {reason}.")


def describe_table(table: Table) -> None:
    _note_counts(table.is_spam)
    if table.columns_left_out:
        note(f"Left out the columns of text or row numbers: {', '.join(table.columns_left_out)[:200]}")


def _note_counts(is_spam: Flags) -> None:
    note(f"Read {(~is_spam).sum():,} legitimate and {is_spam.sum():,} spam.")


def _usual_places() -> Sequence[Path]:
    if configured := load_config().mail:
        return configured
    usual = [*map(Path, filter(None, [os.environ.get("MAIL")])), Path.home() / "Mail", Path.home() / "Maildir"]
    if found := [path for path in usual if path.exists()]:
        return found
    raise SourceError(
        f"Found no mail in $MAIL, ~/Mail or ~/Maildir. Name a folder, or set `mail` in {home.config_file()}."
    )
