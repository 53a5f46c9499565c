"""Asking for an account when the config has none."""

from dataclasses import replace
from pathlib import Path

import typer

from mailguard import home
from mailguard.config import save_account
from mailguard.sources.imap.credentials import PASSWORD_VARIABLE, Credentials
from mailguard.sources.imap.store import open_store
from mailguard_cli.account import AccountOptions, credentials_for
from mailguard_cli.terminal import note

# The standard one, and Proton Bridge's.
_STARTTLS_PORTS = (143, 1143)


def ask_for_account(given: AccountOptions) -> Credentials:
    """The account is saved only once the login has worked."""
    note("There is no account yet. Press Ctrl-C to stop without saving anything.")
    host = typer.prompt("IMAP server", err=True).strip()
    port = given.port or typer.prompt("Port", default=143 if given.starttls else 993, err=True)
    user = typer.prompt("User name", err=True).strip()
    answers = replace(given, account_name=None, host=host, port=port, user=user)
    starttls, ca_file = given.starttls or port in _STARTTLS_PORTS, given.ca_file and str(Path(given.ca_file).absolute())
    credentials = credentials_for(replace(answers, starttls=starttls, ca_file=ca_file).resolve())
    with open_store(credentials):
        save_account(given.account_name or "main", credentials.account)
    note(f"The login works. The account is saved in {home.config_file()}.")
    keep = credentials.was_typed and typer.confirm("Keep the password in the system keyring?", default=True, err=True)
    if keep and not credentials.remember():
        note(f"No keyring works here. To be spared the question, set password_command or {PASSWORD_VARIABLE}.")
    return credentials
