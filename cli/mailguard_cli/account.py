"""The ACCOUNT options, declared once for every command that reaches an IMAP server."""

import functools
import getpass
import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

import typer

from mailguard import home
from mailguard.config import Account, load_config
from mailguard.errors import AccountError
from mailguard.sources.imap.credentials import Credentials
from mailguard.sources.mail import Mail
from mailguard_cli.terminal import note


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Account", show_default=False)


@dataclass(frozen=True)
class AccountOptions:
    """True if any of them was given."""

    account_name: Annotated[str | None, _option("--account", "NAME", "One of the config's accounts.")] = None
    host: Annotated[str | None, _option("--host", "HOST", "The IMAP server, instead of the config's.")] = None
    port: Annotated[int | None, _option("--port", "N", "993 unless given, or 143 with --starttls.")] = None
    user: Annotated[str | None, _option("--user", "NAME", "The name to log in with.")] = None
    password_command: Annotated[str | None, _option("--password-command", "CMD", "Prints the password.")] = None
    token_command: Annotated[str | None, _option("--token-command", "CMD", "Prints an OAuth2 access token.")] = None
    starttls: Annotated[bool, _option("--starttls", None, "Connect in plain text, then switch to TLS.")] = False
    ca_file: Annotated[str | None, _option("--ca-file", "FILE", "Trust the certificates in this file.")] = None

    def __bool__(self) -> bool:
        return self != AccountOptions()

    def resolve(self) -> Account:
        """The account given by --host and --user, or else one of the config's with the other options laid over it."""
        given = {name: value for name, value in vars(self).items() if value not in (None, "") and value is not False}
        name = given.pop("account_name", None)
        if self.host or self.user:
            if name or not (self.host and self.user):
                raise AccountError("Give --host and --user together, or --account alone.")
            return Account(**given)
        if self.password_command or self.token_command:
            given = {"password_command": None, "token_command": None} | given
        return replace(_configured(name), **given)


def with_account(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the ACCOUNT options, which it receives as its keyword argument `account: AccountOptions`."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> None:
        account = AccountOptions(**{field.name: arguments.pop(field.name) for field in fields(AccountOptions)})
        command(**arguments, account=account)

    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "account"]
    added = inspect.signature(AccountOptions).parameters.values()
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *added)]
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered


def credentials_for(account: Account) -> Credentials:
    def prompt() -> str:
        return getpass.getpass(f"Password for {account.user} at {account.host}: ")

    return Credentials(account, prompt if sys.stdin.isatty() else None)


def account_mail(account: AccountOptions, most_a_folder: int | None = None) -> Iterator[Mail]:
    """The account's mail for `train --imap` and `eval --imap`: read-only, each message once, newest first."""
    from mailguard.sources.imap.reading import read_account

    return read_account(credentials_for(account.resolve()), note, most_a_folder)


def _configured(name: str | None) -> Account:
    accounts = load_config().accounts
    if not accounts:
        raise AccountError(
            f"There is no account in {home.config_file()}. "
            "Run `mailguard imap` in a terminal to add one, or give --host and --user."
        )
    if name is None and len(accounts) == 1:
        (name,) = accounts
    if name is None or name not in accounts:
        cause = f"The config has no account {name!r}" if name else "The config has several accounts"
        raise AccountError(f"{cause}. Choose one with --account: {', '.join(accounts)}.")
    return accounts[name]
