"""All the mail of an account, for training and evaluation."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from mailguard.chunks import chunks
from mailguard.sources.imap.credentials import Credentials
from mailguard.sources.imap.retries import persevere
from mailguard.sources.imap.store import UIDS_A_COMMAND, ImapStore
from mailguard.sources.mail import Mail, Role
from mailguard.sources.store import Folder


def read_account(
    credentials: Credentials, notify: Callable[[str], None], most_a_folder: int | None = None
) -> Iterator[Mail]:
    """Each message once, newest first within a folder. Trash and Drafts say nothing about spam and are not fetched."""
    done: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    gmail_ids: set[int] = set()

    def read_folder(store: ImapStore, folder: Folder) -> Iterator[Mail]:
        keys = done[folder.name, store.position(folder.name).epoch]
        entries = (entry for entry in islice(store.newest_first(folder.name), most_a_folder) if entry.key not in keys)
        for batch in chunks(entries, UIDS_A_COMMAND):
            ids = store.gmail_ids(folder.name, [entry.key for entry in batch]) if store.is_gmail else {}
            if folder.role in (Role.TRASH, Role.DRAFTS):
                gmail_ids.update(ids.values())  # All Mail shows drafts too
                continue
            for entry, mail in store.read(folder.name, [e for e in batch if ids.get(e.key) not in gmail_ids]):
                keys.add(entry.key)
                if entry.key in ids:
                    gmail_ids.add(ids[entry.key])
                yield mail

    def read_folders(store: ImapStore) -> Iterator[Mail]:
        # A message with several labels takes the role that says most. Gmail's archived mail is in All Mail only.
        for folder in sorted(store.folders(), key=lambda f: (f.name in store.views, f.role is Role.OTHER)):
            if store.is_gmail or not (folder.name in store.views or folder.role in (Role.TRASH, Role.DRAFTS)):
                yield from read_folder(store, folder)

    return persevere(credentials, read_folders, notify)
