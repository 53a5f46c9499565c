"""`mailguard undo`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from mailguard.actions import journal
from mailguard.actions.undo import undo
from mailguard.config import Account, load_config
from mailguard.errors import AccountError, SourceError
from mailguard.sources.imap.retries import persevere
from mailguard.sources.maildir_store import MaildirStore
from mailguard.sources.store import Store
from mailguard.state import open_state
from mailguard_cli import moving
from mailguard_cli.account import AccountOptions, credentials_for, with_account
from mailguard_cli.terminal import count, note, say


@with_account
def command(yes: moving.YesOption = False, *, account: AccountOptions) -> None:
    """Put back the mail that the last run moved to Junk, and learn it as legitimate."""
    chosen = account.resolve() if account else None
    with open_state(create=False) as state:
        last = journal.last_run(state, chosen.address if chosen else None)
    if not last:
        say("There is nothing to undo.")
    for run, address in last:
        _put_back(run, address, chosen, yes=yes)


def _put_back(run: float, address: str, chosen: Account | None, *, yes: bool) -> None:
    agreed: bool | None = None

    def confirm(moves: Sequence[journal.Move]) -> bool:
        nonlocal agreed
        if agreed is None:
            say(f"On {datetime.fromtimestamp(run):%Y-%m-%d at %H:%M}, in {address}, mailguard moved:")
            moving.list_mail(len(moves), moves)
            agreed = yes or moving.ask("Put them back?", "Nothing was changed. To put this mail back, add --yes.")
        return agreed

    def undo_in(store: Store) -> list[bool]:
        undo(store, run, confirm)
        return [store.leaves_originals]

    before = _counts(address, run)
    if address.startswith("imap://"):
        (leaves_originals,) = persevere(credentials_for(chosen or _configured(address)), undo_in, note)
    elif Path(address).is_dir():
        (leaves_originals,) = undo_in(MaildirStore(Path(address)))
    else:
        raise SourceError(f"The last run moved mail in {address}, which is gone. Put that folder back first.")
    returned, gone = (now - then for now, then in zip(_counts(address, run), before, strict=True))
    say(f"Put back {count(returned, 'message')}.")
    if gone > 0:
        note(f"No longer in Junk: {count(gone, 'message')}. If you miss any, look in Trash.")
    if returned and leaves_originals:
        note(moving.ORIGINALS_LEFT)


def _counts(address: str, run: float) -> list[int]:
    with open_state() as state:
        return [journal.count(state, address, run, status) for status in (journal.Status.RETURNED, journal.Status.GONE)]


def _configured(address: str) -> Account:
    for account in load_config().accounts.values():
        if account.address == address:
            return account
    raise AccountError(
        f"The last run was on {address}, which is not in the config. Give undo the same account options."
    )
